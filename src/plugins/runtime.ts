import type { Logger } from 'pino';
import { messageOf, RealmgateError } from '../wire/index.js';
import { Commands, createCommands } from './commands.js';
import { createHealth, Health } from './health.js';
import { LoadedPlugin } from './loaded-plugin.js';
import { createOperations, Operations } from './operations.js';
import { START_PHASES, STOP_PHASES, type Plugin } from './plugin.js';
import { Scope } from './scope.js';
import type { Service } from './service.js';
import { Services } from './services.js';

/** Takes a list of plugins through their lifecycle, once. */
export class Runtime {
  readonly #services = new Services();
  readonly #scope: Scope;
  readonly #plugins: LoadedPlugin[];
  #state: 'starting' | 'running' | 'stopping' = 'starting';
  #markStarted?: () => void;
  #starting?: Promise<void>;
  #unwinding?: Promise<unknown[]>;

  constructor(plugins: Plugin[], log: Logger, configPath = '.') {
    this.#scope = new Scope('realmgate', log);
    this.#scope.activate();
    this.#services.provide(this.#scope, Health, createHealth(new Promise((resolve) => (this.#markStarted = resolve))));
    this.#services.provide(this.#scope, Commands, createCommands());
    this.#services.provide(this.#scope, Operations, createOperations(log));
    this.use(Health).check(() => (this.#state === 'running' ? undefined : `Realmgate is ${this.#state}.`));
    this.#plugins = plugins.map((plugin) => new LoadedPlugin(plugin, this.#services, log, configPath));
  }

  /** A service, for the program that embeds this runtime. */
  use<T extends object>(service: Service<T>): T {
    return this.#services.use(this.#scope, service);
  }

  /** A failed start stops whatever had started before it rejects. */
  start(): Promise<void> {
    return (this.#starting ??= this.#runStartPhases().catch(async (error: unknown) => {
      await this.#unwind();
      throw error;
    }));
  }

  /** Rejects if a module failed to stop, after all the others have. */
  async stop(): Promise<void> {
    for (const plugin of this.#plugins) plugin.abort();
    await Promise.allSettled([this.#starting]);
    const failures = await this.#unwind();
    if (failures.length) throw new RealmgateError('plugin', failures.map(messageOf).join('\n'), { cause: failures[0] });
  }

  async #runStartPhases(): Promise<void> {
    for (const plugin of this.#plugins) plugin.scope.activate();
    for (const phase of START_PHASES) for (const plugin of this.#plugins) await plugin.start(phase);
    this.#state = 'running';
    this.#markStarted?.();
  }

  #unwind(): Promise<unknown[]> {
    return (this.#unwinding ??= this.#runStopPhases());
  }

  async #runStopPhases(): Promise<unknown[]> {
    this.#state = 'stopping';
    const plugins = this.#plugins.toReversed();
    const failures: unknown[] = [];
    for (const plugin of plugins) plugin.abort();
    for (const phase of STOP_PHASES) for (const plugin of plugins) failures.push(...(await plugin.stop(phase)));
    for (const plugin of plugins) plugin.scope.deactivate();
    return failures;
  }
}
