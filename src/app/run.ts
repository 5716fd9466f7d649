import { mkdirSync } from 'node:fs';
import type { Logger } from 'pino';
import { definePlugin, Runtime, type Plugin, type PluginSource, type Service } from '../plugins/index.js';
import { Data, dataPlugin, Store, storePlugin } from '../store/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { builtIns } from './built-ins.js';
import type { Config } from './config.js';
import { consolePlugin } from './console/plugin.js';
import { eventsPlugin, type Events } from './events.js';
import { findPlugins } from './plugin-finder.js';
import { castAll, castOne, isOptional, type Choice, type Part } from './roles/casting.js';
import { configuredSources, roleSources } from './roles/role-sources.js';

const NO_SHARED_STORE =
  'Roles in separate processes meet through a shared store, and this process has one of its own. ' +
  'Set `store: rethinkdb://…`, or leave out Server= to run all roles in one process.';

const isStorage = (name: string) => name === 'data' || name === 'store';

export interface Setup extends Choice {
  config: Config;
  log: Logger;
  events: Events;
  adminToken: string | undefined;
}

/** From one start to its stop: a runtime, or one for each role on top of one that holds their store. */
export class Run {
  readonly #setup: Setup;
  /** In the order of their starts. */
  readonly #runtimes: Runtime[] = [];
  /** The roles' runtimes, the front first. */
  readonly #serving: Runtime[] = [];
  #isStopping = false;
  #starting?: Promise<void>;
  #stopping?: Promise<void>;

  constructor(setup: Setup) {
    this.#setup = setup;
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
    const { config, roles, role, log } = this.#setup;
    if (role !== undefined && !roles)
      throw new RealmgateError(
        'config',
        `There is no role "${role}": roles come from a Plugin.xml, and none was found.`,
      );
    if (!roles) return this.#launch(this.#runtimeOf(config, log, () => configuredSources(config)));
    if (role !== undefined) return this.#startOne(castOne(role, config, this.#setup));
    return this.#startAll(castAll(config, this.#setup));
  }

  async #startOne(part: Part): Promise<void> {
    const { config, log, id } = this.#setup;
    const runtime = this.#runtimeFor(part, log);
    await this.#launch(runtime).catch((error: unknown) => {
      // Most likely another role's process holds the folder.
      if (config.store !== undefined || !(error instanceof RealmgateError) || error.code !== 'data') throw error;
      throw new RealmgateError('data', `${error.message}\n${NO_SHARED_STORE}`, { cause: error });
    });
    if (!runtime.use(Store).shared) log.warn(NO_SHARED_STORE);
    if (part.builtIns.has('game') && config.channels.length > 0 && part.config.channels.length === 0)
      log.warn({ role: part.role.name, id }, "No channel's role and role_id match this process");
  }

  async #startAll(parts: Part[]): Promise<void> {
    const { config, log } = this.#setup;
    // Any role may bring the plugin that replaces the store.
    const sources = async () => {
      const [first = [], ...others] = await Promise.all(parts.map((part) => this.#sourcesOf(part)));
      const files = new Map([first, ...others].flat().map((source) => [source.files[0], source]));
      files.delete(undefined);
      return [...first.filter((source) => source.files.length === 0), ...files.values()];
    };
    const keeper = new Runtime([dataPlugin(config), storePlugin(config)], log, { sources, accept: isStorage });
    await this.#launch(keeper);
    const store = Object.create(keeper.use(Store), { shared: { value: true } }) as Store;
    const hasFolder = keeper.use(Data).folder !== undefined;
    const runtimes = parts.map((part) => {
      const lent = [folderPlugin(hasFolder ? part.config.data : undefined), storePlugin({ ...config, store })];
      return this.#runtimeFor(part, log.child({ role: part.role.name }), lent);
    });
    // The front goes last, so that its first list is whole.
    for (const runtime of runtimes.toReversed()) await this.#launch(runtime);
  }

  #sourcesOf({ role, config }: Part): Promise<PluginSource[]> {
    const names = [...builtIns(config, undefined).map(({ name }) => name), 'console'];
    return roleSources(role, this.#setup.roles ?? [], config, names);
  }

  #runtimeFor(part: Part, log: Logger, lent: Plugin[] = []): Runtime {
    // The gateway answers to the names of every role's channels.
    const names = [...part.config.listen.names, ...this.#setup.config.channels.flatMap(({ ip }) => ip ?? [])];
    const config_path = part.role.configPath ?? part.config.config_path;
    const config = { ...part.config, config_path, listen: { ...part.config.listen, names } };
    const pick = (plugin: Plugin) =>
      isOptional(plugin.name) && !part.builtIns.has(plugin.name)
        ? []
        : (lent.find(({ name }) => name === plugin.name) ?? plugin);
    return this.#runtimeOf(
      config,
      log,
      () => this.#sourcesOf(part),
      pick,
      (name) => lent.length === 0 || !isStorage(name),
    );
  }

  #runtimeOf(
    config: Config,
    log: Logger,
    sources: () => Promise<PluginSource[]>,
    pick = (plugin: Plugin): Plugin | never[] => plugin,
    accept?: (name: string) => boolean,
  ): Runtime {
    const { events, adminToken } = this.#setup;
    const askToStop = () => {
      // Later, so that the answer to the operator is on its way first.
      if (events.has('stopRequest')) setImmediate(() => events.emit('stopRequest'));
      return events.has('stopRequest');
    };
    const plugins = [
      ...builtIns(config, adminToken).flatMap(pick),
      consolePlugin(askToStop),
      eventsPlugin(events, this.#serving.length === 0),
    ];
    const runtime = new Runtime(plugins, log, {
      configPath: config.config_path,
      tickRate: config.tick_rate,
      sources,
      accept,
      find: (entry) => findPlugins(entry, config.root),
    });
    this.#serving.push(runtime);
    return runtime;
  }

  async #launch(runtime: Runtime): Promise<void> {
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');
    this.#runtimes.push(runtime);
    await runtime.start();
  }

  /** The front outlasts the other roles, whose last words to their players pass through it. The store goes last. */
  async #stopAll(): Promise<void> {
    this.#isStopping = true;
    const failures: unknown[] = [];
    const stop = (runtime: Runtime) => runtime.stop().catch((error: unknown) => void failures.push(error));
    const [front] = this.#serving;
    const rank = (runtime: Runtime) => (runtime === front ? 1 : this.#serving.includes(runtime) ? 0 : 2);
    for (const runtime of this.#runtimes.toSorted((a, b) => rank(a) - rank(b))) await stop(runtime);
    if (failures.length === 1) throw failures[0];
    if (failures.length > 1)
      throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }
}

/** `Data` for a role whose process holds the lock already. */
const folderPlugin = (folder: string | undefined): Plugin =>
  definePlugin({
    name: 'data',
    modules: [
      ({ provide }) => ({
        awake() {
          if (folder) mkdirSync(folder, { recursive: true, mode: 0o700 });
          provide(Data, { folder });
        },
      }),
    ],
  });
