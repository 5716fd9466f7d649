import { stdSerializers, type Logger } from 'pino';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { PluginSwapper } from './plugin-swapper.js';
import { Commands, createCommands } from '../commands.js';
import { createHealth, Health } from '../health.js';
import { createOperations, Operations } from '../operations/operations.js';
import { START_PHASES, type Plugin } from '../plugin.js';
import { finishWork } from './stop-deadlines.js';
import type { LoadedPlugin } from './loaded-plugin.js';
import { Plugins } from './plugins.js';
import { infoOf, PluginList } from './plugin-list.js';
import { RecentErrors } from './recent-errors.js';
import { Scope } from '../scope.js';
import type { Service } from '../services/service.js';
import { Services } from '../services/services.js';
import { SourceMaps } from '../code/source-maps.js';
import type { PluginEntry, PluginSource } from '../code/source.js';
import { DEFAULT_STOP_SECONDS, Stop, StopDeadlines, type StopStep } from './stop-deadlines.js';
import { Ticker, Ticks, type TickTask } from './ticker.js';

export interface RuntimeOptions {
  configPath?: string;
  /** Ticks a second. */
  tickRate?: number;
  /** How long a stop, or the end of a plugin's old code, may take. */
  stopSeconds?: number;
  /** The user's plugins, which come after the built-ins. */
  sources?: () => Promise<PluginSource[]>;
  /** Which of them to start, by name. */
  accept?: (name: string) => boolean;
  /** Finds the plugins that an entry stands for, to load them at run time. */
  find?: (entry: PluginEntry) => Promise<PluginSource[]>;
}

const stoppedWhileStarting = () => new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');

/** Takes a list of plugins through their lifecycle, once. */
export class Runtime {
  readonly #services = new Services();
  readonly #maps = new SourceMaps();
  readonly #errors = new RecentErrors(this.#maps);
  readonly #builtIns: Plugin[];
  readonly #options: Required<RuntimeOptions>;
  readonly #scope: Scope;
  readonly #list: PluginList;
  readonly #swapper: PluginSwapper;
  readonly #ticker: Ticker;
  readonly #tickStartTasks = new Set<TickTask>();
  readonly #tickEndTasks = new Set<TickTask>();
  #state: 'starting' | 'running' | 'stopping' = 'starting';
  #markStarted?: () => void;
  #starting?: Promise<void>;
  #startPhases?: Promise<void>;
  /** The plugin whose start is under way. */
  #startingPlugin?: LoadedPlugin;
  #giveUpStart?: (error: RealmgateError) => void;
  #deadlines?: StopDeadlines;
  #windingDown?: Promise<void>;
  #shutting?: Promise<void>;
  readonly #failures: unknown[] = [];

  constructor(builtIns: Plugin[], logger: Logger, options: RuntimeOptions = {}) {
    const none = () => Promise.resolve([]);
    const { configPath = '.', tickRate = 20, sources = none, accept = () => true, find = none } = options;
    const { stopSeconds = DEFAULT_STOP_SECONDS } = options;
    const err = (error: Error) => (this.#maps.restore(error), stdSerializers.err(error));
    const log = logger.child({}, { serializers: { err } });
    const services = this.#services;
    this.#builtIns = builtIns;
    this.#options = { configPath, tickRate, stopSeconds, sources, accept, find };
    this.#ticker = new Ticker(tickRate);
    const loggerFor = (plugin: string) => this.#errors.loggerFor(plugin, log);
    this.#list = new PluginList({ services, loggerFor, configPath }, this.#maps);
    this.#swapper = new PluginSwapper(this.#list, services, stopSeconds, () => this.#updateTicker());
    this.#scope = new Scope('realmgate', loggerFor('realmgate'));
    this.#scope.activate();
    services.provide(this.#scope, Health, createHealth(new Promise((resolve) => (this.#markStarted = resolve))));
    services.provide(this.#scope, Commands, createCommands());
    services.provide(this.#scope, Operations, createOperations(log));
    services.provide(this.#scope, Plugins, this.#pluginsService());
    services.provide(this.#scope, Ticks, (scope: Scope): Ticks => {
      const addTo = (tasks: Set<TickTask>) => (task: TickTask) => {
        scope.keep(tasks, scope.guard(task));
        this.#updateTicker();
      };
      return { atStart: addTo(this.#tickStartTasks), atEnd: addTo(this.#tickEndTasks) };
    });
    services.provide(this.#scope, Stop, {
      waitFor: (step: StopStep, work: Promise<unknown>) => this.#beginStop().waitFor(step, work),
    });
    this.use(Health).check(() => (this.#state === 'running' ? undefined : `Realmgate is ${this.#state}.`));
  }

  /** A service, for the program that embeds this runtime. */
  use<T extends object>(service: Service<T>): T {
    return this.#services.use(this.#scope, service);
  }

  has(service: Service<object>): boolean {
    return this.#services.has(service);
  }

  /** A failed start stops whatever had started before it rejects. */
  start(): Promise<void> {
    return (this.#starting ??= this.#start());
  }

  /** The first half of a stop: sessions end, players are saved and work under way finishes. The rest still serves. */
  async windDown(given?: StopDeadlines): Promise<void> {
    await (this.#windingDown ??= this.#windDown(this.#beginStop(given)));
  }

  /** Rejects if a module failed to stop, after all the others have. Runtimes that stop together share `deadlines`. */
  async stop(deadlines?: StopDeadlines): Promise<void> {
    await this.#stopAll(deadlines);
    const failures = this.#failures;
    if (failures.length) throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }

  async #start(): Promise<void> {
    try {
      await (this.#startPhases = Promise.race([
        this.#runStartPhases(),
        new Promise<never>((_, reject) => (this.#giveUpStart = reject)),
      ]));
    } catch (error) {
      await this.#stopAll();
      this.#maps.addPlace(error);
      throw error;
    }
  }

  async #runStartPhases(): Promise<void> {
    const { sources, accept } = this.#options;
    await this.#list.fill(this.#builtIns, await sources(), accept);
    const plugins = this.#list.all();
    for (const plugin of plugins) plugin.scope.activate();
    for (const phase of START_PHASES) {
      for (const plugin of plugins) {
        if (this.#state === 'stopping') throw stoppedWhileStarting();
        this.#startingPlugin = plugin;
        await plugin.start(phase);
        if (phase === 'awake') plugin.checkReplacement(this.#services);
      }
    }
    if (this.#state === 'stopping') return;
    this.#state = 'running';
    this.#updateTicker();
    this.#markStarted?.();
  }

  #updateTicker(): void {
    if (this.#state !== 'running') return this.#ticker.set([]);
    const ofPlugins = this.#list.all().flatMap((plugin) => plugin.tasks());
    this.#ticker.set([...this.#tickStartTasks, ...ofPlugins, ...this.#tickEndTasks]);
  }

  #beginStop(given?: StopDeadlines): StopDeadlines {
    this.#state = 'stopping';
    return (this.#deadlines ??= given ?? new StopDeadlines(this.#options.stopSeconds));
  }

  async #stopAll(given?: StopDeadlines): Promise<void> {
    await this.windDown(given);
    await (this.#shutting ??= this.#shut(this.#beginStop()));
  }

  async #windDown(deadlines: StopDeadlines): Promise<void> {
    this.#updateTicker();
    const changed = this.#swapper.stop();
    for (const plugin of this.#list.all()) plugin.abort();
    if (!(await deadlines.waitFor('beforeShut', Promise.allSettled([this.#startPhases])))) {
      const { log, plugin } = this.#startingPlugin?.scope ?? this.#scope;
      log.error(`Plugin "${plugin}" is still starting, and does not heed its signal. Going on without it`);
      this.#giveUpStart?.(stoppedWhileStarting());
    }
    const plugins = this.#list.all().reverse();
    // The start may have read more of them meanwhile.
    for (const plugin of plugins) plugin.abort();
    for (const plugin of plugins) {
      const step = plugin.version.isFixed ? 'saving' : 'beforeShut';
      this.#failures.push(...(await plugin.stop('beforeShut', deadlines, step)));
    }
    await finishWork([this.#scope, ...plugins.map(({ scope }) => scope)], deadlines, 'work');
    await deadlines.waitFor('shut', changed);
  }

  async #shut(deadlines: StopDeadlines): Promise<void> {
    const plugins = this.#list.all().reverse();
    const [fixed, added] = [
      plugins.filter((one) => one.version.isFixed),
      plugins.filter((one) => !one.version.isFixed),
    ];
    for (const plugin of added) this.#failures.push(...(await plugin.stop('shut', deadlines, 'shut')));
    // What their timers and their `shut` have begun meanwhile still needs the store.
    for (const plugin of added) plugin.endTimers();
    await finishWork(
      added.map(({ scope }) => scope),
      deadlines,
      'shut',
    );
    for (const plugin of fixed) this.#failures.push(...(await plugin.stop('shut', deadlines, 'closing')));
    for (const plugin of plugins) plugin.end();
    this.#scope.deactivate();
  }

  #pluginsService(): Plugins {
    const change = async <T>(work: () => Promise<T>): Promise<T> => {
      if (this.#state !== 'running') throw new RealmgateError('unavailable', `Realmgate is ${this.#state}.`);
      try {
        return await work();
      } catch (error) {
        this.#maps.addPlace(error);
        if (error instanceof RealmgateError && error.code === 'plugin')
          this.#scope.log.error({ err: error.cause }, error.message);
        throw error;
      }
    };
    const reload = async (work: () => Promise<LoadedPlugin[]>) => {
      const plugins = await change(work);
      for (const { version } of plugins) this.#maps.prune(version.source.files[0]);
      return plugins.map(infoOf);
    };
    const { find } = this.#options;
    return {
      list: () => this.#list.all().map(infoOf),
      errors: () => this.#errors.list(),
      filesOf: (name) => this.#list.get(name).version.source.files,
      reload: (name) => reload(() => this.#swapper.reload(name)).then(() => infoOf(this.#list.get(name))),
      reloadChanged: () => reload(() => this.#swapper.reloadChanged()),
      unload: (name) => change(() => this.#swapper.unload(name)).then(infoOf),
      load: (plugin, options) =>
        change(async () => (await this.#swapper.load(await find({ plugin, options }))).map(infoOf)),
      reportUncaught: (error) => {
        const origin = this.#maps.restore(error);
        const thrower = this.#list.all().find(({ version }) => origin && version.source.files[0] === origin);
        thrower?.scope.report(error);
        return thrower !== undefined;
      },
    };
  }
}
