import { codeOf, route } from '../../admin-api.js';
import { callSignedIn, may } from '../credential.js';
import { editData } from '../edit-data.js';
import { ask } from '../form.js';
import { when } from '../format.js';
import { Trouble } from '../parts.js';
import { act, change, showFailure, usePolled, type Answer } from '../server.js';
import { BanButton } from './bans.js';

type Summary = Pick<Answer<'getPlayer'>, 'id' | 'process' | 'ban'>;

/** It reads the feature afresh, since what is stored may still need an upgrade. */
async function edit(id: string, feature: string): Promise<void> {
  const path = route`admin/stored/players/${id}/features/${feature}`;
  editData(`${feature} of ${id}`, path, (await callSignedIn<Answer<'getFeature'>>(`GET ${path}`)).data);
}

async function download(id: string): Promise<string> {
  const text = JSON.stringify(await callSignedIn(route`GET admin/stored/players/${id}/export`), null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: `player-${id}.json` }).click();
  URL.revokeObjectURL(href);
  return `Exported ${id}.`;
}

const remove = (id: string) =>
  ask({
    title: `Delete ${id}`,
    text: 'Their data, name and scores are deleted for good, and their session ends. Their account and any ban stay.',
    verb: 'Delete',
    isFinal: true,
    async submit() {
      await change(route`DELETE admin/stored/players/${id}`);
      location.hash = 'players';
      return `Deleted ${id}.`;
    },
  });

export const PlayerState = ({ id, process, ban }: Summary) => (
  <>
    <span class={`badge state ${process ? 'good' : 'faint'}`}>{process ? 'Online' : 'Offline'}</span>{' '}
    {ban && <span class="badge state bad">{ban.id === id ? 'Banned' : 'Owner banned'}</span>}
  </>
);

function Scores({ id }: { id: string }) {
  const { data = [], error } = usePolled<Answer<'listPlayerScores'>>(
    route`GET admin/stored/players/${id}/scores`,
    'once',
  );
  return (
    <>
      <Trouble error={error} />
      {data.length > 0 && (
        <p class="bar">
          {data.map(({ ranking, season, score }) => (
            <a class="badge" href={route`#rankings?name=${ranking}&around=${id}`}>
              {ranking}
              {season && ` from ${season}`}: {score}
            </a>
          ))}
        </p>
      )}
    </>
  );
}

/** An identity may have no data of its own, and still have players and a ban. */
function Identity({ id }: { id: string }) {
  const found = usePolled<Answer<'listPlayers'>>(route`GET admin/stored/players?search=${id}`, 'once').data;
  const owned = found?.filter(({ owner }) => owner === id) ?? [];
  return (
    <p class="bar faint">
      {found &&
        (owned.length > 0 ? 'This identity has the players' : 'No player is stored under this id, or belongs to it.')}
      {owned.map((one) => (
        <a href={route`#players?id=${one.id}`}>{one.name ?? one.id}</a>
      ))}
    </p>
  );
}

export function Player({ id }: { id: string }) {
  const { data, error } = usePolled<Answer<'getPlayer'>>(route`GET admin/players/${id}`);
  const bans = usePolled<Answer<'listBans'>>('GET admin/bans').data;
  const banOf = (whom: string) => bans?.find((one) => one.id === whom);
  const isUnknown = codeOf(error) === 'not_found';
  const owner = data?.owner === id ? null : data?.owner;
  const ban = data?.ban ?? banOf(id);
  return (
    <section class="details panel stack" aria-label="Player">
      <div class="bar">
        <h2>{data?.name ?? id}</h2>
        {data ? <PlayerState {...data} /> : ban && <span class="badge state bad">Banned</span>}
        <BanButton id={id} ban={banOf(id)} />
        {owner && <BanButton id={owner} ban={banOf(owner)} whom="owner" />}
        {data && may('admin') && (
          <>
            <button onClick={() => void act(download(id))}>Export</button>
            <button onClick={() => remove(id)}>Delete</button>
          </>
        )}
        <a class="button quiet" href="#players" aria-label="Close the player">
          ✕
        </a>
      </div>
      <Trouble error={isUnknown ? undefined : error} />
      {isUnknown && <Identity id={id} />}
      {data && (
        <p class="faint">
          {data.name !== null && `${id} · `}
          {owner && (
            <>
              Belongs to <a href={route`#players?id=${owner}`}>{owner}</a> ·{' '}
            </>
          )}
          Saved {when(data.saved_at)} · <a href={route`#audit?search=${id}`}>Audit lines</a>
        </p>
      )}
      {ban && (
        <p class="bad">
          Banned {ban.until ? `until ${when(ban.until)}` : 'for good'}: {ban.message}
        </p>
      )}
      {data && <Scores id={id} />}
      {Object.entries(data?.features ?? {}).map(([name, feature]) => (
        <details key={name}>
          <summary>
            {name} <span class="faint">version {feature.version}</span>
          </summary>
          <pre>{JSON.stringify(feature.data, null, 2)}</pre>
          {may('admin') && <button onClick={() => void edit(id, name).catch(showFailure)}>Edit {name}</button>}
        </details>
      ))}
    </section>
  );
}
