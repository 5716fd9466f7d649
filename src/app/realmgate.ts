import { pino, type Logger } from 'pino';
import { Http } from '../http/index.js';
import { Operations, type Service } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { adminCalls, type AdminCalls } from './admin-calls.js';
import { readConfig } from './config-file.js';
import { configSchema, parseConfig, type RealmgateConfig } from './config.js';
import { Events, type RealmgateListener, type RealmgateEvents } from './events.js';
import { librariesWith } from './libraries.js';
import type { RoleChoice } from './roles/role-setup.js';
import { readRoles } from './roles/roles-file.js';
import { Run } from './run.js';
import type { WorkerSetup } from './stand-ins.js';

/** The second argument of `createRealmgate`. */
export interface RealmgateOptions extends RoleChoice {
  /** A pino logger. Left out, nothing is logged, unless `log_level` is set: then JSON lines go to standard output. */
  logger?: Logger;
  /** In place of `REALMGATE_ADMIN_TOKEN`. */
  adminToken?: string;
  /** @internal For Realmgate's own use: it makes this one a worker of `realmgate start`. */
  worker?: WorkerSetup;
}

/** A server that runs inside your own program. */
export interface Realmgate {
  /** Resolves when it is serving. If it rejects, nothing is left running. It may be started again after a stop. */
  start(): Promise<void>;
  /** Tells players why, saves, and leaves no handle open. It rejects, once stopped, if something could not be saved. */
  stop(): Promise<void>;
  /** Where the gateway listens, with the real port. */
  readonly url: string;
  /** The REST operations as typed calls, which need no token. */
  readonly admin: AdminCalls;
  /** A service, such as `Game`, as a plugin would get it. Of several roles, the first that has it answers. */
  use<T extends object>(service: Service<T>): T;
  /** A service as each role that has it provides it. */
  each<T extends object>(service: Service<T>): T[];
  /** Listens, before a start and across restarts too, until the returned function is called. */
  on<Event extends keyof RealmgateEvents>(event: Event, listener: RealmgateListener<Event>): () => void;
}

/** What plugins and scripts get when they import this package. */
export const libraries = librariesWith({ createRealmgate, readConfig, readRoles });

function loggerFor(given: Logger | undefined, logLevel: unknown): Logger {
  // A wrong level is reported by the start, with the other faults.
  const level = configSchema.shape.log_level.unwrap().safeParse(logLevel).data;
  if (given) return level ? given.child({}, { level }) : given;
  return level ? pino({ level }) : pino({ enabled: false }, { write: () => undefined });
}

/** Makes a Realmgate from the configuration file's keys. Relative paths start at the working folder. */
export function createRealmgate(input: RealmgateConfig = {}, options: RealmgateOptions = {}): Realmgate {
  const { adminToken = process.env.REALMGATE_ADMIN_TOKEN, logger, ...choice } = options;
  const log = loggerFor(logger, input.log_level);
  const events = new Events(log);
  let current: { run: Run; started: Promise<void>; hasStarted: boolean; stopped?: Promise<void> } | undefined;

  function each<T extends object>(service: Service<T>): T[] {
    if (!current) throw new RealmgateError('unavailable', 'Realmgate is not running. Call start() first.');
    return current.run.each(service);
  }

  function use<T extends object>(service: Service<T>): T {
    const [first] = each(service);
    if (first) return first;
    throw new RealmgateError('plugin', `No running plugin provides the service "${service.name}".`);
  }

  function begin(): NonNullable<typeof current> {
    const run = new Run({ ...choice, config: parseConfig(input, process.cwd()), log, events, adminToken, libraries });
    const started = run.start().then(
      () => {
        state.hasStarted = true;
        events.emit('start');
      },
      (error: unknown) => {
        if (!state.stopped) current = undefined;
        throw error;
      },
    );
    const state: NonNullable<typeof current> = { run, started, hasStarted: false };
    return state;
  }

  async function end(state: NonNullable<typeof current>): Promise<void> {
    const [stop] = await Promise.allSettled([state.run.stop(), state.started]);
    current = undefined;
    if (state.hasStarted) events.emit('stop', stop.status === 'rejected' ? stop.reason : undefined);
    if (stop.status === 'rejected') throw stop.reason;
  }

  return {
    async start() {
      if (current?.stopped) await Promise.allSettled([current.stopped]);
      await (current ??= begin()).started;
    },
    async stop() {
      if (current) await (current.stopped ??= end(current));
    },
    get url() {
      return use(Http).url;
    },
    admin: adminCalls(() => use(Operations), 'embedder'),
    use,
    each,
    on: (event, listener) => events.on(event, listener),
  };
}
