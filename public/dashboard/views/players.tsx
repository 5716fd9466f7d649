import { useState } from 'preact/hooks';
import { codeOf, route } from '../../admin-api.js';
import { when } from '../format.js';
import { Search, Trouble } from '../parts.js';
import { place } from '../place.js';
import { usePolled, type Answer } from '../server.js';
import { banPlayer, Bans, unban } from './bans.js';

type Ban = Answer<'ban'>;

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
        <button onClick={() => (banned ? unban(banned) : banPlayer(id))}>{banned ? 'Lift ban' : 'Ban'}</button>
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
      <Trouble error={bans.error} />
      <Bans ofPlayers={bans.data} sought={typed} />
    </>
  );
}
