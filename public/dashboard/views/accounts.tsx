import { codeOf, route } from '../../admin-api.js';
import { may } from '../credential.js';
import { ask } from '../form.js';
import { when } from '../format.js';
import { PagedTable } from '../pages.js';
import { Search, useSearch } from '../parts.js';
import { change, usePolled, type Answer } from '../server.js';
import { BanButton } from './bans.js';

type Account = Answer<'listAccounts'>[number];

const showPassword = ({ name, password = '' }: Answer<'resetPassword'>) => ({
  title: `The password of ${name}`,
  text: 'Pass it on now. It is not shown again.',
  secret: password,
});

const add = () =>
  ask({
    title: 'Add an account',
    text: 'It gets a random password.',
    fields: [{ name: 'name', label: 'Name', required: true }],
    verb: 'Add',
    submit: (filled) => change<Answer<'createAccount'>>('POST admin/auth/accounts', filled).then(showPassword),
  });

const reset = (name: string) =>
  ask({
    title: `Reset the password of ${name}`,
    text: 'It gets a random password, and all of its logins end.',
    verb: 'Reset',
    isFinal: true,
    submit: () => change<Answer<'resetPassword'>>(route`POST admin/auth/accounts/${name}/reset`).then(showPassword),
  });

const remove = (name: string) =>
  ask({
    title: `Delete the account ${name}`,
    text: 'Its logins end, and its name is free again. Its players stay stored, so delete those first if they are to go.',
    verb: 'Delete',
    isFinal: true,
    submit: () => change(route`DELETE admin/auth/accounts/${name}`).then(() => `Deleted ${name}.`),
  });

const COLUMNS = {
  Account: ({ id, name, ban }: Account) => (
    <>
      <a href={route`#players?id=${id}`} title={id}>
        {name}
      </a>{' '}
      {ban && <span class="badge state bad">Banned</span>}
    </>
  ),
  Created: ({ created_at }: Account) => when(created_at),
  'Last login': ({ last_login_at }: Account) => (last_login_at ? when(last_login_at) : 'never'),
  From: ({ last_address }: Account) => last_address,
  '': ({ id, name, ban }: Account) => (
    <>
      <BanButton id={id} ban={ban} />
      {may('admin') && (
        <>
          <button aria-label={`Reset the password of ${name}`} onClick={() => reset(name)}>
            Reset password
          </button>
          <button aria-label={`Delete ${name}`} onClick={() => remove(name)}>
            Delete
          </button>
        </>
      )}
    </>
  ),
};

export function Accounts() {
  const [box, sought] = useSearch();
  const { error } = usePolled('GET admin/auth/accounts?limit=1', 'once');
  if (codeOf(error) === 'not_found')
    return <p class="panel empty faint">Accounts are off. Add "auth: {'{ accounts: true }'}" to realmgate.yaml.</p>;
  return (
    <>
      <div class="bar tools">
        <Search label="Name or id" {...box} />
        {may('admin') && <button onClick={add}>Add an account</button>}
      </div>
      <PagedTable
        label="Accounts"
        line={route`GET admin/auth/accounts?search=${sought}`}
        afterOf={({ name }: Account) => name}
        keyOf={({ id }) => id}
        columns={COLUMNS}
        empty={sought ? 'No name begins so.' : 'There are no accounts yet.'}
      />
    </>
  );
}
