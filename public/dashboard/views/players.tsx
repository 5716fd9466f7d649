import { useState } from 'preact/hooks';
import { codeOf, route } from '../../admin-api.js';
import { ask } from '../form.js';
import { Search, Table, Trouble } from '../parts.js';
import { place } from '../place.js';
import { change, usePolled, type Answer } from '../server.js';

type Ban = Answer<'ban'>;

const MOST_SHOWN = 100;

const when = (time: string) => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const ban = (id: string) =>
  ask({
    title: `Ban ${id}`,
    text: 'Their sessions end at once, and they cannot log in until the ban is over or lifted.',
    fields: [
      { name: 'hours', label: 'Hours', kind: 'number', hint: 'Empty bans for good.' },
      { name: 'message', label: 'Message to the player', kind: 'paragraph' },
    ],
    verb: 'Ban',
    isFinal: true,
    async submit({ hours, message }) {
      const seconds = typeof hours === 'number' ? hours * 3600 : undefined;
      await change(route`POST admin/players/${id}/ban`, { message, seconds });
      return `Banned ${id}.`;
    },
  });

const unban = (id: string) =>
  ask({
    title: `Lift the ban on ${id}`,
    verb: 'Lift ban',
    submit: () => change(route`DELETE admin/players/${id}/ban`).then(() => `${id} can log in again.`),
  });

/** An identity with no stored data can be banned too, so `banned` comes from the list of bans. */
function Player({ id, banned }: { id: string; banned: Ban | undefined }) {
  const { data, error } = usePolled<Answer<'getPlayer'>>(route`GET admin/players/${id}`);
  const isUnknown = codeOf(error) === 'not_found';
  return (
    <section class="details panel stack" aria-label="Player">
      <div class="bar">
        <h2>{id}</h2>
        {data && (
          <span class={`badge state ${data.process ? 'good' : 'faint'}`}>{data.process ? 'Online' : 'Offline'}</span>
        )}
        {banned && <span class="badge state bad">Banned</span>}
        <button onClick={() => (banned ? unban : ban)(id)}>{banned ? 'Lift ban' : 'Ban'}</button>
      </div>
      <Trouble error={isUnknown ? undefined : error} />
      <p class="faint">{isUnknown ? 'No data is stored under this id.' : data && `Saved ${when(data.saved_at)}`}</p>
      {Object.entries(data?.features ?? {}).map(([name, feature]) => (
        <details key={name}>
          <summary>
            {name} <span class="faint">version {feature.version}</span>
          </summary>
          <pre>{JSON.stringify(feature.data, null, 2)}</pre>
        </details>
      ))}
    </section>
  );
}

export function Players() {
  const id = place.use().query.get('id');
  const [typed, setTyped] = useState('');
  const bans = usePolled<Ban[]>('GET admin/bans');
  const wanted = typed.trim().toLowerCase();
  const found = bans.data
    ?.filter((one) => one.id.toLowerCase().includes(wanted))
    .sort((a, b) => Date.parse(b.since) - Date.parse(a.since));
  return (
    <>
      <form
        class="bar tools"
        onSubmit={(event) => {
          event.preventDefault();
          location.hash = route`players?id=${typed.trim()}`;
        }}
      >
        <Search label="Player id" value={typed} onInput={setTyped} />
        <button class="primary">Look up</button>
      </form>
      {id && <Player key={id} id={id} banned={bans.data?.find((one) => one.id === id)} />}
      <h2>Bans</h2>
      <Trouble error={bans.error} />
      <Table
        label="Bans"
        items={found?.slice(0, MOST_SHOWN)}
        keyOf={(one) => one.id}
        empty={wanted ? 'No ban matches.' : 'Nobody is banned.'}
        columns={{
          Player: (one) => <a href={route`#players?id=${one.id}`}>{one.id}</a>,
          Message: ({ message }) => message,
          Since: ({ since }) => when(since),
          Until: ({ until }) => (until ? when(until) : 'for good'),
          '': (one) => (
            <button aria-label={`Lift the ban on ${one.id}`} onClick={() => unban(one.id)}>
              Lift
            </button>
          ),
        }}
      />
      {found && found.length > MOST_SHOWN && <p class="faint">The newest {MOST_SHOWN}. Type an id to find others.</p>}
    </>
  );
}
