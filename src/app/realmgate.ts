import { pino, type Logger } from 'pino';
import { Http } from '../http/index.js';
import { Operations, Runtime, type Service } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { adminCalls, type AdminCalls } from './admin-calls.js';
import { builtIns } from './built-ins.js';
import { parseConfig, type RealmgateConfig } from './config.js';
import { findPlugins } from './plugin-finder.js';
import { entryOf } from './plugin-settings.js';

export interface RealmgateOptions {
  /** A pino logger. Left out, nothing is logged. */
  logger?: Logger;
  /** In place of `REALMGATE_ADMIN_TOKEN`. */
  adminToken?: string;
}

export interface Realmgate {
  /** Resolves when it is serving. If it rejects, nothing is left running. It may be started again after a stop. */
  start(): Promise<void>;
  /** Tells players why, saves, and leaves no handle open. */
  stop(): Promise<void>;
  /** Where the gateway listens, with the real port. */
  readonly url: string;
  readonly admin: AdminCalls;
  /** A service, such as `Game`, as a plugin would get it. */
  use<T extends object>(service: Service<T>): T;
}

/** Makes a Realmgate from the configuration file's keys. Relative paths start at the working folder. */
export function createRealmgate(input: RealmgateConfig = {}, options: RealmgateOptions = {}): Realmgate {
  const { adminToken = process.env.REALMGATE_ADMIN_TOKEN } = options;
  const { logger = pino({ enabled: false }, { write: () => undefined }) } = options;
  let runtime: Runtime | undefined;

  function use<T extends object>(service: Service<T>): T {
    if (!runtime) throw new RealmgateError('unavailable', 'Realmgate is not running. Call start() first.');
    return runtime.use(service);
  }

  function assemble(): Runtime {
    const config = parseConfig(input, process.cwd());
    return new Runtime(builtIns(config, adminToken), logger, {
      configPath: config.config_path,
      tickRate: config.tick_rate,
      entries: config.plugins.map(entryOf),
      find: (entry) => findPlugins(entry, config.root),
    });
  }

  /** A later start may have made another by now. */
  const forget = (ended: Runtime) => runtime === ended && (runtime = undefined);

  return {
    async start() {
      const starting = (runtime ??= assemble());
      await starting.start().catch((error: unknown) => {
        forget(starting);
        throw error;
      });
    },
    async stop() {
      const stopping = runtime;
      await stopping?.stop().finally(() => forget(stopping));
    },
    get url() {
      return use(Http).url;
    },
    admin: adminCalls(() => use(Operations)),
    use,
  };
}
