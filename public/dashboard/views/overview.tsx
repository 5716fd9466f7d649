import { useLayoutEffect, useState } from 'preact/hooks';
import { addExternal, announce } from '../actions.js';
import { Charts } from '../charts.js';
import { may } from '../credential.js';
import { whole } from '../format.js';
import { HostCard } from '../host-card.js';
import { Search, Trouble } from '../parts.js';
import { usePolled, type Answer } from '../server.js';
import { statesOf, type ChannelState } from '../status.js';

/** With more channels than this on show, hosts start folded. */
const MOST_UNFOLDED = 60;
const WINDOWS = [5, 15, 60];

function tallyOf(channels: ChannelState[]) {
  const tally = new Map<string, { count: number; tone: string }>();
  for (const { word, tone } of channels) tally.set(word, { tone, count: (tally.get(word)?.count ?? 0) + 1 });
  return [...tally].sort(([a], [b]) => a.localeCompare(b));
}

function Hosts() {
  const hosts = usePolled<Answer<'listHosts'>>('GET admin/hosts');
  const channels = usePolled<Answer<'listChannels'>>('GET admin/channels');
  const queues = usePolled<Answer<'listQueues'>>('GET admin/queues');
  const drains = usePolled<Answer<'listDrains'>>('GET admin/drains');
  const [search, setSearch] = useState('');
  const [only, setOnly] = useState<string>();
  const [chosenFolds, setFolds] = useState(new Map<string, boolean>());
  useLayoutEffect(() => setFolds(new Map()), [search, only]);

  const error = hosts.error ?? channels.error ?? queues.error ?? drains.error;
  const all = hosts.data && channels.data && statesOf(hosts.data, channels.data, queues.data ?? [], drains.data ?? []);

  const wanted = search.trim().toLowerCase();
  const isWanted = ({ word, channel: { id, host, name } }: ChannelState) =>
    (only ?? word) === word && [id, host, name].some((text) => text.toLowerCase().includes(wanted));
  const isFiltered = wanted !== '' || only !== undefined;
  const shown = all
    ?.map((host) => ({ ...host, channels: host.channels.filter(isWanted) }))
    .filter((host) => host.channels.length > 0 || !isFiltered);
  const isFew = (shown?.flatMap((host) => host.channels).length ?? 0) <= MOST_UNFOLDED;
  const tally = tallyOf(all?.flatMap((host) => host.channels) ?? []);
  if (only !== undefined && !tally.some(([word]) => word === only)) tally.push([only, { count: 0, tone: 'faint' }]);

  return (
    <>
      <div class="bar tools">
        <Search label="Find a channel" value={search} onInput={setSearch} />
        <div class="bar tally" role="group" aria-label="Show only">
          {tally.map(([word, { count, tone }]) => (
            <button
              key={word}
              class={`state ${tone}`}
              aria-pressed={only === word}
              onClick={() => setOnly(only === word ? undefined : word)}
            >
              {whole(count)} {word.toLowerCase()}
            </button>
          ))}
        </div>
        {may('admin') && <button onClick={addExternal}>Add external</button>}
        {may('moderate') && (
          <button class="primary" onClick={() => announce()}>
            Announce
          </button>
        )}
      </div>
      <Trouble error={error} />
      {shown?.map((state) => {
        const { name } = state.host;
        const isOpen = chosenFolds.get(name) ?? isFew;
        return (
          <HostCard
            key={name}
            {...{ state, isOpen }}
            toggle={() => setFolds(new Map(chosenFolds).set(name, !isOpen))}
          />
        );
      })}
      {shown?.length === 0 && (
        <p class="panel empty faint">
          {isFiltered
            ? 'No channel matches.'
            : 'There are no channels yet. List them under "channels" in realmgate.yaml.'}
        </p>
      )}
    </>
  );
}

export function Overview() {
  const [minutes, setMinutes] = useState(5);
  return (
    <>
      <div class="bar end windows" role="group" aria-label="Charts reach back">
        {WINDOWS.map((choice) => (
          <button class="quiet" aria-pressed={choice === minutes} onClick={() => setMinutes(choice)}>
            {choice} min
          </button>
        ))}
      </div>
      <Charts seconds={minutes * 60} />
      <Hosts />
    </>
  );
}
