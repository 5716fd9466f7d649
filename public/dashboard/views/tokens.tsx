import { route } from '../../admin-api.js';
import { ask } from '../form.js';
import { when } from '../format.js';
import { Table, Trouble } from '../parts.js';
import { change, usePolled, type Answer } from '../server.js';

const ACCESS = {
  look: 'Look: reads, and changes nothing',
  moderate: 'Moderate: also kicks, bans and announces',
  admin: 'Admin: everything, loading code too',
};

const add = () =>
  ask({
    title: 'Add a token',
    fields: [
      { name: 'name', label: 'Name', required: true, hint: 'Of the person or the program. Audit lines show it.' },
      { name: 'access', label: 'Access', choices: ACCESS },
    ],
    verb: 'Add',
    async submit(filled) {
      const { name, token } = await change<Answer<'createToken'>>('POST admin/auth/tokens', filled);
      return { title: `The token of ${name}`, text: 'Pass it on now. It is not shown again.', secret: token };
    },
  });

const revoke = (name: string) =>
  ask({
    title: `Revoke the token of ${name}`,
    text: 'It stops working, and whoever is signed in with it is signed out.',
    verb: 'Revoke',
    isFinal: true,
    submit: () => change(route`DELETE admin/auth/tokens/${name}`).then(() => `Revoked ${name}.`),
  });

export function Tokens() {
  const { data, error } = usePolled<Answer<'listTokens'>>('GET admin/auth/tokens');
  return (
    <>
      <div class="bar tools">
        <button onClick={add}>Add a token</button>
      </div>
      <Trouble error={error} />
      <Table
        label="Tokens"
        items={data}
        error={error}
        keyOf={({ name }) => name}
        empty="There is only the admin token. Give each person one of their own, with no more access than they need."
        columns={{
          Name: ({ name }) => <a href={route`#audit?search=${`${name}@`}`}>{name}</a>,
          Access: ({ access }) => ACCESS[access],
          Made: ({ created_at, created_by }) => `${when(created_at)}, by ${created_by}`,
          '': ({ name }) => (
            <button aria-label={`Revoke ${name}`} onClick={() => revoke(name)}>
              Revoke
            </button>
          ),
        }}
      />
    </>
  );
}
