import { route } from '../../admin-api.js';
import { counted } from '../../inspector/dom.js';
import { may } from '../credential.js';
import { ask } from '../form.js';
import { age, bytes, milliseconds, whole } from '../format.js';
import { Table, Trouble } from '../parts.js';
import { change, usePolled, type Answer } from '../server.js';

type Process = Answer<'listProcesses'>[number];
type Plugin = Answer<'listPlugins'>[number];

const reload = (name: string) =>
  ask({
    title: `Reload ${name}`,
    text: 'Its code is read afresh in every process that has it, while people play. If that fails, the old code runs on.',
    verb: 'Reload',
    submit: () => change(route`POST admin/plugins/${name}/reload`).then(() => `Reloaded ${name}.`),
  });

/** One row for each plugin, with the figures of its processes added up. */
function mergePlugins(plugins: Plugin[]): (Plugin & { processes: number })[] {
  const merged = new Map<string, Plugin & { processes: number }>();
  for (const one of plugins) {
    const { time_ms = 0, errors = 0, reloads = 0, processes = 0 } = merged.get(one.name) ?? {};
    merged.set(one.name, {
      ...one,
      time_ms: time_ms + one.time_ms,
      errors: errors + one.errors,
      reloads: Math.max(reloads, one.reloads),
      processes: processes + 1,
    });
  }
  return [...merged.values()];
}

const ErrorsLink = ({ plugin, text }: { plugin: string; text: string }) => (
  <a class="badge bad" href={route`#errors?plugin=${plugin}`} title={`Read the errors of ${plugin}`}>
    {text}
  </a>
);

function Plugins() {
  const { data, error } = usePolled<Plugin[]>('GET admin/plugins');
  const all = data && mergePlugins(data);
  const builtIns = all?.filter(({ built_in }) => built_in) ?? [];
  return (
    <>
      <h2>Plugins</h2>
      <Trouble error={error} />
      <Table
        label="Plugins"
        items={all?.filter(({ built_in }) => !built_in)}
        keyOf={({ name }) => name}
        error={error}
        empty='There are none of your own. List them under "plugins" in realmgate.yaml.'
        columns={{
          Plugin: ({ name }) => name,
          Source: ({ source }) => <code>{source}</code>,
          Processes: ({ processes }) => processes,
          'Time spent': ({ time_ms }) => milliseconds(time_ms / 1000),
          Errors: ({ name, errors }) => (errors ? <ErrorsLink plugin={name} text={whole(errors)} /> : 0),
          Reloads: ({ reloads }) => reloads,
          '': ({ name }) =>
            may('admin') && (
              <button aria-label={`Reload ${name}`} onClick={() => reload(name)}>
                Reload
              </button>
            ),
        }}
      />
      <p class="bar faint">
        Built in:
        {builtIns.map(({ name, errors }) =>
          errors ? (
            <ErrorsLink plugin={name} text={`${name}: ${counted(errors, 'error')}`} />
          ) : (
            <span class="badge">{name}</span>
          ),
        )}
      </p>
    </>
  );
}

function Processes() {
  const { data, error } = usePolled<Process[]>('GET admin/processes');
  const meters = usePolled<Answer<'readMeters'>>('GET admin/meters?process=all');
  const figure =
    (meter: string, format: (value: number) => string) =>
    ({ id }: Process) => {
      const readings = meters.data?.processes?.find(({ process }) => process === id)?.output.meters;
      const value = readings?.find(({ name }) => name === meter)?.values[0]?.[1];
      return value === undefined ? '–' : format(value);
    };
  return (
    <>
      <h2>Processes</h2>
      <Trouble error={error ?? meters.error} />
      <Table
        label="Processes"
        items={data}
        keyOf={({ id }) => id}
        error={error}
        empty="There are none."
        columns={{
          Process: ({ id, self }) => (
            <>
              <code>{id}</code> {self && <span class="badge">this one</span>}
            </>
          ),
          State: ({ reachable, problem }) => (
            <>
              <span class={`badge state ${reachable ? 'good' : 'bad'}`}>{reachable ? 'Up' : 'Unreachable'}</span>{' '}
              {problem}
            </>
          ),
          Machine: ({ machine, pid }) => `${machine}, pid ${pid}`,
          Started: ({ since }) => <time title={since}>{age((Date.now() - Date.parse(since)) / 1000)} ago</time>,
          Channels: ({ channels }) => <span title={channels.join(', ')}>{channels.length}</span>,
          Sessions: figure('realmgate_sessions', whole),
          Sockets: figure('realmgate_lobby_sockets', whole),
          Delay: figure('realmgate_event_loop_delay_seconds', milliseconds),
          Memory: figure('process_resident_memory_bytes', bytes),
        }}
      />
    </>
  );
}

export const Server = () => (
  <>
    <Processes />
    <Plugins />
  </>
);
