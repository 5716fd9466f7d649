import { useState } from 'preact/hooks';
import { route } from '../../admin-api.js';
import { COLOURS } from '../charts.js';
import { EntityMap } from '../entity-map.js';
import { whole } from '../format.js';
import { PagedTable } from '../pages.js';
import { Choice, Trouble } from '../parts.js';
import { place } from '../place.js';
import { usePolled, type Answer } from '../server.js';

type Entity = Answer<'listEntities'>[number];

const LIVE_MS = 500;

const textOf = (value: unknown) =>
  typeof value === 'number' ? String(Number(value.toFixed(3))) : JSON.stringify(value);

const ownerOf = ({ owner }: Entity) => owner !== null && `session #${owner}`;

function Fields({ channel, id, everyMs }: { channel: string; id: number; everyMs: number | 'once' }) {
  const line = route`GET admin/channels/${channel}/entities?after=${id - 1}&limit=1`;
  const { data, error } = usePolled<Entity[]>(line, everyMs);
  const entity = data?.find((one) => one.id === id);
  if (!entity) return data ? <p class="faint">Entity {id} has despawned.</p> : <Trouble error={error} />;
  return (
    <>
      <h2>
        {entity.type} {id}
      </h2>
      {entity.owner !== null && (
        <a href={route`#sessions?channel=${channel}&search=${`#${entity.owner}`}`}>Owned by {ownerOf(entity)}</a>
      )}
      <dl>
        {Object.entries(entity.fields).map(([name, value]) => (
          <>
            <dt class="faint">{name}</dt>
            <dd class="mono">{JSON.stringify(value)}</dd>
          </>
        ))}
      </dl>
    </>
  );
}

function ChannelEntities({ channel, choices }: { channel: string; choices: string[] }) {
  const [type, setType] = useState<string>();
  const [chosen, choose] = useState<number>();
  const [isPaused, setPaused] = useState(false);
  const everyMs = isPaused ? 'once' : LIVE_MS;
  const query = type === undefined ? '' : route`type=${type}`;
  const path = route`admin/channels/${channel}`;
  const { data, error } = usePolled<Answer<'mapEntities'>>(`GET ${path}/entity-map?${query}`, everyMs);
  const groups = data?.map((group, at) => ({ ...group, colour: COLOURS[at % COLOURS.length] ?? '' })) ?? [];
  const wanted = groups.filter((group) => (type ?? group.type) === group.type);
  const sum = (counts: number[]) => counts.reduce((a, b) => a + b, 0);
  const placed = wanted.filter(({ axes }) => axes.length > 0);
  const undrawn = sum(placed.map(({ count, points }) => count - points.length));
  // Its button must stay when the last of its entities goes.
  if (type !== undefined && wanted.length === 0) groups.push({ type, count: 0, axes: [], points: [], colour: '' });
  return (
    <>
      <div class="bar tools">
        <Choice
          label="Channel"
          value={channel}
          choices={choices}
          onChoose={(id) => (location.hash = route`entities?channel=${id}`)}
        />
        <div class="bar tally" role="group" aria-label="Show only">
          {groups.map((group) => (
            <button
              key={group.type}
              aria-pressed={type === group.type}
              onClick={() => setType(type === group.type ? undefined : group.type)}
            >
              <span class="state" style={{ color: group.colour }} />
              {whole(group.count)} {group.type}
            </button>
          ))}
        </div>
        <button aria-pressed={isPaused} onClick={() => setPaused(!isPaused)}>
          Pause
        </button>
      </div>
      <Trouble error={error} />
      {data && groups.length === 0 && <p class="panel empty faint">This channel has no entities.</p>}
      {data && groups.length > 0 && (
        <>
          <div class="entities">
            <EntityMap layers={wanted} chosen={chosen} choose={choose} />
            <section class="details panel stack" aria-label="Entity">
              {chosen === undefined ? (
                <p class="faint">Click a dot or a row to follow its fields. Drag to move the map.</p>
              ) : (
                <Fields key={chosen} channel={channel} id={chosen} everyMs={everyMs} />
              )}
            </section>
          </div>
          <p class="faint">
            {placed[0] && `${placed[0].axes.join(' runs to the right, and ')} downwards. `}
            {undrawn > 0 && `The newest ${whole(undrawn)} are not drawn.`}
          </p>
          <PagedTable
            label="Entities"
            line={`GET ${path}/entities?${query}`}
            afterOf={({ id }: Entity) => id}
            everyMs={everyMs}
            total={sum(wanted.map(({ count }) => count))}
            keyOf={({ id }) => String(id)}
            empty="There are none."
            columns={{
              Entity: (one) => (
                <button
                  aria-pressed={one.id === chosen}
                  onClick={() => {
                    choose(one.id);
                    scrollTo(0, 0);
                  }}
                >
                  {one.type} {one.id}
                </button>
              ),
              Owner: ownerOf,
              Fields: ({ fields }) => (
                <code>
                  {Object.entries(fields)
                    .map(([name, value]) => `${name} ${textOf(value)}`)
                    .join(' · ')
                    .slice(0, 300)}
                </code>
              ),
            }}
          />
        </>
      )}
    </>
  );
}

export function Entities() {
  const { data, error } = usePolled<Answer<'listChannels'>>('GET admin/channels', 'once');
  const choices = data?.flatMap(({ id, running }) => (running ? id : [])) ?? [];
  const channel = place.use().query.get('channel') ?? choices[0];
  if (channel !== undefined) return <ChannelEntities key={channel} channel={channel} choices={choices} />;
  return data ? (
    <p class="panel empty faint">No channel is running. Open a room's entities from Rooms.</p>
  ) : (
    <Trouble error={error} />
  );
}
