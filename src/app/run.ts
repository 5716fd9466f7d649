import type { Logger } from 'pino';
import {
  Runtime,
  StopDeadlines,
  type Plugin,
  type PluginSource,
  type RuntimeOptions,
  type Service,
} from '../plugins/index.js';
import { Store } from '../store/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { builtIns } from './built-ins.js';
import type { Config } from './config.js';
import { consolePlugin } from './console/plugin.js';
import { eventsPlugin, type Events } from './events.js';
import type { Libraries } from './libraries.js';
import { findPlugins } from './plugin-finder.js';
import { setUpAllRoles, setUpRole, hasBuiltIn, type RoleChoice, type RoleSetup } from './roles/role-setup.js';
import { createStoreRuntime, isStorePlugin, sharedStorePlugins } from './roles/store-runtime.js';
import { configuredSources, roleSources } from './roles/role-sources.js';

const NO_SHARED_STORE =
  'Roles in separate processes meet through a shared store, and this process has one of its own. ' +
  'Set `store: rethinkdb://…`, or leave out Server= to run all roles in one process.';

export interface RunOptions extends RoleChoice {
  config: Config;
  log: Logger;
  events: Events;
  adminToken: string | undefined;
  libraries: Libraries;
}

/** From one start to its stop: a runtime, or one for each role on top of one that holds their store. */
export class Run {
  readonly #options: RunOptions;
  /** In the order of their starts. */
  readonly #runtimes: Runtime[] = [];
  /** The roles' runtimes, the front first. */
  readonly #serving: Runtime[] = [];
  #isStopping = false;
  #starting?: Promise<void>;
  #stopping?: Promise<void>;

  constructor(options: RunOptions) {
    this.#options = options;
  }

  /** The service as each role that has it provides it. */
  each<T extends object>(service: Service<T>): T[] {
    return this.#serving.filter((runtime) => runtime.has(service)).map((runtime) => runtime.use(service));
  }

  start(): Promise<void> {
    return (this.#starting ??= this.#start().catch(async (error: unknown) => {
      await this.#stopAll().catch(() => undefined);
      throw error;
    }));
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stopAll());
  }

  async #start(): Promise<void> {
    const { config, roles, role, log, adminToken, libraries } = this.#options;
    if (roles && role === undefined) return this.#startAll(setUpAllRoles(config, this.#options));
    if (role !== undefined) return this.#startOne(setUpRole(role, config, this.#options));
    const sources = () => configuredSources(config, libraries);
    return this.#launch(this.#assemble(config, builtIns(config, adminToken), log, { sources }));
  }

  async #startOne(setup: RoleSetup): Promise<void> {
    const { config, log, id } = this.#options;
    const runtime = this.#assemble(setup.config, this.#builtInsOf(setup), log, {
      sources: () => this.#sourcesOf(setup),
    });
    await this.#launch(runtime).catch((error: unknown) => {
      // Most likely another role's process holds the folder.
      if (config.store !== undefined || !(error instanceof RealmgateError) || error.code !== 'data') throw error;
      throw new RealmgateError('data', `${error.message}\n${NO_SHARED_STORE}`, { cause: error });
    });
    if (!runtime.use(Store).shared) log.warn(NO_SHARED_STORE);
    if (setup.builtIns.has('game') && config.channels.length > 0 && setup.config.channels.length === 0)
      log.warn({ role: setup.role.name, id }, "No channel's role and role_id match this process");
  }

  async #startAll(setups: RoleSetup[]): Promise<void> {
    const { config, log } = this.#options;
    const storeRuntime = createStoreRuntime(config, log, () =>
      Promise.all(setups.map((setup) => this.#sourcesOf(setup))),
    );
    await this.#launch(storeRuntime);
    const runtimes = setups.map((setup) => {
      const shared = sharedStorePlugins(storeRuntime, setup.config);
      const plugins = this.#builtInsOf(setup).map((own) => shared.find(({ name }) => name === own.name) ?? own);
      return this.#assemble(setup.config, plugins, log.child({ role: setup.role.name }), {
        sources: () => this.#sourcesOf(setup),
        accept: (name) => !isStorePlugin(name),
      });
    });
    // The front goes last, so that its first list is whole.
    for (const runtime of runtimes.toReversed()) await this.#launch(runtime);
  }

  #sourcesOf({ role, config }: RoleSetup): Promise<PluginSource[]> {
    const names = [...builtIns(config, undefined).map(({ name }) => name), 'console'];
    return roleSources(role, this.#options.roles ?? [], config, this.#options.libraries, names);
  }

  #builtInsOf(setup: RoleSetup): Plugin[] {
    return builtIns(setup.config, this.#options.adminToken).filter(({ name }) => hasBuiltIn(name, setup));
  }

  /** A runtime that serves. The first one is the front. */
  #assemble(config: Config, plugins: Plugin[], log: Logger, options: RuntimeOptions): Runtime {
    const { events, libraries } = this.#options;
    const isFront = this.#serving.length === 0;
    const runtime = new Runtime([...plugins, consolePlugin(events), eventsPlugin(events, isFront)], log, {
      configPath: config.config_path,
      tickRate: config.tick_rate,
      stopSeconds: config.limits.stop_seconds,
      find: (entry) => findPlugins(entry, config.root, libraries),
      ...options,
    });
    this.#serving.push(runtime);
    return runtime;
  }

  async #launch(runtime: Runtime): Promise<void> {
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');
    this.#runtimes.push(runtime);
    await runtime.start();
  }

  /**
   * The roles wind down together, within one set of deadlines. Then the front outlasts the others, because their closing
   * notices to players pass through it. The store goes last.
   */
  async #stopAll(): Promise<void> {
    this.#isStopping = true;
    const failures: unknown[] = [];
    const deadlines = new StopDeadlines(this.#options.config.limits.stop_seconds);
    const roles = this.#runtimes.filter((runtime) => this.#serving.includes(runtime));
    await Promise.all(roles.map((runtime) => runtime.windDown(deadlines)));
    const stop = (runtime: Runtime) => runtime.stop(deadlines).catch((error: unknown) => void failures.push(error));
    const [front] = this.#serving;
    const rank = (runtime: Runtime) => (runtime === front ? 1 : this.#serving.includes(runtime) ? 0 : 2);
    for (const runtime of this.#runtimes.toSorted((a, b) => rank(a) - rank(b))) await stop(runtime);
    if (failures.length === 1) throw failures[0];
    if (failures.length > 1)
      throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }
}
