import { stdSerializers, type Logger } from 'pino';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { Changes } from './changes.js';
import { Commands, createCommands } from '../commands.js';
import { createHealth, Health } from '../health.js';
import { createOperations, Operations } from '../operations/operations.js';
import { START_PHASES, STOP_PHASES, type Plugin } from '../plugin.js';
import { Plugins } from './plugins.js';
import { infoOf, Roster } from './roster.js';
import { Scope } from '../scope.js';
import type { Service } from '../services/service.js';
import { Services } from '../services/services.js';
import { SourceMaps } from '../code/source-maps.js';
import type { PluginEntry, PluginSource } from '../code/source.js';
import { Ticker } from './ticker.js';

export interface RuntimeOptions {
  configPath?: string;
  /** Ticks a second. */
  tickRate?: number;
  /** The user's plugins, which come after the built-ins. */
  sources?: () => Promise<PluginSource[]>;
  /** Which of them to start, by name. */
  accept?: (name: string) => boolean;
  /** Finds the plugins that an entry stands for, to load them at run time. */
  find?: (entry: PluginEntry) => Promise<PluginSource[]>;
}

/** Takes a list of plugins through their lifecycle, once. */
export class Runtime {
  readonly #services = new Services();
  readonly #maps = new SourceMaps();
  readonly #builtIns: Plugin[];
  readonly #options: Required<RuntimeOptions>;
  readonly #scope: Scope;
  readonly #roster: Roster;
  readonly #changes: Changes;
  readonly #ticker: Ticker;
  #state: 'starting' | 'running' | 'stopping' = 'starting';
  #markStarted?: () => void;
  #starting?: Promise<void>;
  #unwinding?: Promise<unknown[]>;

  constructor(builtIns: Plugin[], logger: Logger, options: RuntimeOptions = {}) {
    const none = () => Promise.resolve([]);
    const { configPath = '.', tickRate = 20, sources = none, accept = () => true, find = none } = options;
    const err = (error: Error) => (this.#maps.restore(error), stdSerializers.err(error));
    const log = logger.child({}, { serializers: { err } });
    const services = this.#services;
    this.#builtIns = builtIns;
    this.#options = { configPath, tickRate, sources, accept, find };
    this.#ticker = new Ticker(tickRate);
    this.#roster = new Roster({ services, log, configPath }, this.#maps);
    this.#changes = new Changes(this.#roster, services, () => this.#retick());
    this.#scope = new Scope('realmgate', log);
    this.#scope.activate();
    services.provide(this.#scope, Health, createHealth(new Promise((resolve) => (this.#markStarted = resolve))));
    services.provide(this.#scope, Commands, createCommands());
    services.provide(this.#scope, Operations, createOperations(log));
    services.provide(this.#scope, Plugins, this.#pluginsService());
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
    return (this.#starting ??= this.#runStartPhases().catch(async (error: unknown) => {
      await this.#unwind();
      this.#maps.restore(error);
      throw error;
    }));
  }

  /** Rejects if a module failed to stop, after all the others have. */
  async stop(): Promise<void> {
    if (this.#state === 'starting') for (const plugin of this.#roster.all()) plugin.abort();
    this.#state = 'stopping';
    await Promise.allSettled([this.#starting]);
    const failures = await this.#unwind();
    if (failures.length) throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }

  async #runStartPhases(): Promise<void> {
    const { sources, accept } = this.#options;
    await this.#roster.fill(this.#builtIns, await sources(), accept);
    const plugins = this.#roster.all();
    for (const plugin of plugins) plugin.scope.activate();
    for (const phase of START_PHASES) {
      for (const plugin of plugins) {
        if (this.#state === 'stopping')
          throw new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');
        await plugin.start(phase);
        if (phase === 'awake') plugin.checkIntent(this.#services);
      }
    }
    if (this.#state === 'stopping') return;
    this.#state = 'running';
    this.#retick();
    this.#markStarted?.();
  }

  #retick(): void {
    this.#ticker.set(this.#state === 'running' ? this.#roster.all().flatMap((plugin) => plugin.tasks()) : []);
  }

  #unwind(): Promise<unknown[]> {
    return (this.#unwinding ??= this.#runStopPhases());
  }

  async #runStopPhases(): Promise<unknown[]> {
    this.#state = 'stopping';
    this.#retick();
    await this.#changes.stop();
    const plugins = this.#roster.all().reverse();
    const failures: unknown[] = [];
    for (const plugin of plugins) plugin.abort();
    for (const phase of STOP_PHASES) for (const plugin of plugins) failures.push(...(await plugin.stop(phase)));
    for (const plugin of plugins) plugin.end();
    this.#scope.deactivate();
    return failures;
  }

  #pluginsService(): Plugins {
    const change = async <T>(work: () => Promise<T>): Promise<T> => {
      if (this.#state !== 'running') throw new RealmgateError('unavailable', `Realmgate is ${this.#state}.`);
      try {
        return await work();
      } catch (error) {
        this.#maps.restore(error);
        if (error instanceof RealmgateError && error.code === 'plugin')
          this.#scope.log.error({ err: error.cause }, error.message);
        throw error;
      }
    };
    const { find } = this.#options;
    return {
      list: () => this.#roster.all().map(infoOf),
      filesOf: (name) => this.#roster.get(name).version.source.files,
      reload: async (name) => {
        const fresh = await change(() => this.#changes.reload(name));
        this.#maps.prune(fresh.version.source.files[0]);
        return infoOf(fresh);
      },
      unload: (name) => change(() => this.#changes.unload(name)).then(infoOf),
      load: (plugin, options) =>
        change(async () => (await this.#changes.load(await find({ plugin, options }))).map(infoOf)),
      blame: (error) => {
        const origin = this.#maps.restore(error);
        const culprit = this.#roster.all().find(({ version }) => origin && version.source.files[0] === origin);
        culprit?.scope.report(error);
        return culprit !== undefined;
      },
    };
  }
}
