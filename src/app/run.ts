import type { Logger } from 'pino';
import { RoleLinker } from '../cluster/index.js';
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
import { hasBuiltIn, setUpRoles, type RoleChoice, type RoleSetup } from './roles/role-setup.js';
import { configuredSources, roleSources } from './roles/role-sources.js';
import { standIns, type Sharing, type WorkerSetup } from './stand-ins.js';
import { isStorePlugin, StoreHolder } from './store-holder.js';

const NO_SHARED_STORE =
  'Roles in separate processes meet through a shared store, and this process has one of its own. ' +
  'Set `store: postgres://…`, or leave out Server= to run all roles in one process.';

export interface RunOptions extends RoleChoice {
  config: Config;
  log: Logger;
  events: Events;
  adminToken: string | undefined;
  libraries: Libraries;
  worker?: WorkerSetup | undefined;
}

/** From one start to its stop: a runtime, or one for each role. */
export class Run {
  readonly #options: RunOptions;
  /** In the order of their starts. */
  readonly #runtimes: Runtime[] = [];
  /** The roles' runtimes, the front first. */
  readonly #serving: Runtime[] = [];
  /** For all roles in a process that is no worker. */
  #holder?: StoreHolder;
  #sharing: Sharing | undefined;
  #adminToken: string | undefined;
  #isStopping = false;
  #starting?: Promise<void>;
  #stopping?: Promise<void>;

  constructor(options: RunOptions) {
    const { worker, adminToken } = (this.#options = options);
    this.#sharing = worker && { ...worker, worker };
    this.#adminToken = adminToken;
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
    const { config, role, log, libraries } = this.#options;
    if (config.workers !== undefined)
      log.warn('Only "realmgate start" and "realmgate dev" run workers. This is one process');
    const setups = setUpRoles(config, this.#options);
    if (setups) return role !== undefined && setups[0] ? this.#startOne(setups[0]) : this.#startAll(setups);
    const sources = () => configuredSources(config, libraries);
    return this.#launch(this.#assemble(config, builtIns(config, this.#adminToken), log, { sources }));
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
    const { config, log, libraries } = this.#options;
    if (!this.#sharing) {
      this.#holder = new StoreHolder(config, this.#options, log, libraries);
      const held = await this.#holder.start(this.#adminToken);
      [this.#sharing, this.#adminToken] = [held, held.adminToken];
    }
    this.#sharing = { ...this.#sharing, links: new RoleLinker() };
    const runtimes = setups.map((setup) =>
      this.#assemble(setup.config, this.#builtInsOf(setup), log.child({ role: setup.role.name }), {
        sources: () => this.#sourcesOf(setup),
      }),
    );
    // The front goes last, so that its first list is whole.
    for (const runtime of runtimes.toReversed()) await this.#launch(runtime);
  }

  #sourcesOf(setup: RoleSetup): Promise<PluginSource[]> {
    return roleSources(setup, this.#options.roles ?? [], this.#options.libraries);
  }

  #builtInsOf(setup: RoleSetup): Plugin[] {
    return builtIns(setup.config, this.#adminToken).filter(({ name }) => hasBuiltIn(name, setup));
  }

  /** A runtime that serves. The first one is the front. */
  #assemble(config: Config, own: Plugin[], log: Logger, options: RuntimeOptions): Runtime {
    const { events, libraries } = this.#options;
    const isFront = this.#serving.length === 0;
    const replacements = this.#sharing ? standIns(config, this.#sharing, isFront) : [];
    const plugins = own.map((plugin) => replacements.find(({ name }) => name === plugin.name) ?? plugin);
    const runtime = new Runtime([...plugins, consolePlugin(events), eventsPlugin(events, isFront)], log, {
      configPath: config.config_path,
      tickRate: config.tick_rate,
      stopSeconds: config.limits.stop_seconds,
      find: (entry) => findPlugins(entry, config.root, libraries),
      accept: (name) => !this.#sharing || !isStorePlugin(name),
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
    await Promise.all(this.#runtimes.map((runtime) => runtime.windDown(deadlines)));
    const { worker } = this.#options;
    if (worker) await deadlines.waitFor('shut', worker.woundDown());
    // They started with the front last.
    for (const part of [...this.#runtimes, ...(this.#holder ? [this.#holder] : [])])
      await part.stop(deadlines).catch((error: unknown) => void failures.push(error));
    if (failures.length === 1) throw failures[0];
    if (failures.length > 1)
      throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }
}
