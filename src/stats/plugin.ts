import { Directory, Processes } from '../directory/index.js';
import { Health, Operations, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { directoryMeters } from './directory-meters.js';
import { History, STEP_SECONDS, type Sample } from './history.js';
import { isCounter, Meters, type Meter } from './meters.js';
import { statsOperations, type Reading } from './operations.js';
import { processMeters } from './process-meters.js';

const NAME = /^[a-z]\w*$/i;

/** A value that Prometheus cannot take is left out, so that one meter never spoils the others. */
function valuesOf(meter: Meter): Reading['values'] {
  const values = meter.label === undefined ? [['', meter.read()] as const] : [...meter.read()];
  const least = isCounter(meter.name) ? 0 : -Infinity;
  return values.flatMap(([label, value]) => (Number.isFinite(value) && value >= least ? [[label, value]] : []));
}

const module: Module = ({ provide, use, every }) => {
  const meters = new Map<string, { meter: Meter; read: () => Reading['values'] }>();
  const history = new History();

  const service = (scope: Scope): Meters => ({
    add(meter) {
      const { name, help, label = 'none' } = meter;
      const fault = (text: string) => new RealmgateError('plugin', `The meter "${name}" of "${scope.plugin}" ${text}.`);
      if (!NAME.test(name) || !NAME.test(label)) throw fault('may have only letters, digits and _ in its names');
      if (!help) throw fault('needs a line of help');
      if (label === 'process') throw fault('cannot have the label "process", which names the process');
      return scope.register(() => {
        if (meters.has(name)) throw fault('has a name that is taken');
        meters.set(name, { meter, read: scope.guard(() => valuesOf(meter), []) });
        return () => meters.delete(name);
      });
    },
  });

  const readings = () =>
    Array.from(meters.values(), ({ meter: { name, help, label = null }, read }) => ({
      name,
      help,
      label,
      values: read(),
    }));

  const samples = (): Sample[] =>
    [...meters.values()].flatMap(({ meter: { name, history: join }, read }) =>
      join ? read().map(([label, value]) => ({ name, label, join, value })) : [],
    );

  return {
    awake: () => provide(Meters, service),
    init() {
      const [operations, health, { self }] = [use(Operations), use(Health), use(Processes)];
      const ready: Meter = {
        name: 'realmgate_ready',
        help: '1 while /readyz answers 200',
        read: () => Number(health.problems().length === 0),
      };
      for (const meter of [ready, ...directoryMeters(use(Directory)), ...processMeters(every)]) use(Meters).add(meter);
      operations.handle(statsOperations.readMeters, () => ({ process: self, meters: readings() }));
      operations.handle(statsOperations.readHistory, ({ seconds }) => ({
        step_seconds: STEP_SECONDS,
        series: history.last(seconds),
      }));
    },
    readyExecute() {
      let last = performance.now();
      history.begin(samples());
      every(STEP_SECONDS * 1000, () => {
        const now = performance.now();
        history.record(samples(), (now - last) / 1000);
        last = now;
      });
    },
  };
};

/** The meters of this process, and their last hour. */
export const statsPlugin: Plugin = { name: 'stats', modules: [module] };
