import type { Logger } from 'pino';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { Commands } from '../commands.js';
import { START_PHASES, STOP_PHASES, type Context, type Lifecycle, type Phase, type Plugin } from '../plugin.js';
import { Scope } from '../scope.js';
import type { Services } from '../services/services.js';
import type { PluginSource } from '../code/source.js';
import type { StopDeadlines, StopStep } from './stop-deadlines.js';
import { Timers } from './timers.js';

const METHODS: string[] = [...START_PHASES, 'execute', ...STOP_PHASES];

export interface PluginDeps {
  services: Services;
  loggerFor: (plugin: string) => Logger;
  configPath: string;
}

/** One version of a plugin's code, and what it is started with. */
export interface PluginVersion {
  plugin: Plugin;
  source: PluginSource;
  options: unknown;
  /** It is a built-in or stands in for one, and so cannot be reloaded. */
  isFixed: boolean;
  replacesBuiltIn?: boolean;
  state: Record<string, unknown>;
  reloads: number;
}

/** A plugin's running modules, with the scope and the context that they share. */
export class LoadedPlugin {
  readonly name: string;
  readonly scope: Scope;
  readonly version: PluginVersion;
  readonly #context: Context;
  readonly #timers: Timers;
  readonly #stopping = new AbortController();
  /** The modules that have been woken, and so must be shut. */
  readonly #modules: Lifecycle[] = [];
  #isAwake = false;

  constructor(version: PluginVersion, { services, loggerFor, configPath }: PluginDeps) {
    const { name } = version.plugin;
    const scope = new Scope(name, loggerFor(name), version.isFixed && !version.replacesBuiltIn);
    const misuse = (what: string) => new RealmgateError('plugin', `Plugin "${name}" ${what}.`);
    this.name = name;
    this.scope = scope;
    this.version = version;
    this.#timers = new Timers(scope);
    this.#context = {
      provide: (service, implementation) => {
        if (this.#isAwake) throw misuse(`provides the service "${service.name}" too late. Do that in awake`);
        services.provide(scope, service, implementation, !version.isFixed);
      },
      use: (service) => {
        // Plugins run with no type check.
        if (typeof service !== 'object')
          throw misuse(`uses ${JSON.stringify(service)}, which is no service. Import one, as in use(Game)`);
        if (!this.#isAwake) throw misuse(`uses the service "${service.name}" too early. Do that in init or later`);
        return services.use(scope, service);
      },
      has: (service) => services.has(service),
      command: (word, command) => void services.use(scope, Commands).add(word, command),
      after: this.#timers.after,
      every: this.#timers.every,
      state: version.state,
      options: version.options,
      configPath,
      log: scope.log,
      signal: this.#stopping.signal,
    };
  }

  /** Its modules' `execute` methods, guarded. */
  tasks(): ((elapsed: number) => unknown)[] {
    return this.#modules.flatMap((module) => (module.execute ? this.scope.guard(module.execute.bind(module)) : []));
  }

  async start(phase: Phase): Promise<void> {
    try {
      if (phase === 'awake') for (const create of this.version.plugin.modules) this.#modules.push(this.#make(create));
      for (const module of this.#modules) if ((await module[phase]?.()) === false) throw new Error('it returned false');
      this.#isAwake = true;
    } catch (error) {
      const saysWho = error instanceof RealmgateError && error.message.includes(`"${this.name}"`);
      if (error instanceof RealmgateError && (saysWho || this.version.isFixed)) throw error;
      const message = `Plugin "${this.name}" failed in ${phase}: ${messageOf(error)}`;
      throw new RealmgateError('plugin', message, { cause: error });
    }
  }

  /** A plugin that happens to be named "players" or "game" must not switch off that built-in and its checks. */
  checkReplacement(services: Services): void {
    const { replacesBuiltIn, plugin, source } = this.version;
    if (!replacesBuiltIn || plugin.replaces || services.has({ name: this.name })) return;
    const message = `${source.label} names its plugin "${this.name}", as a built-in is named. Give it another name, or set \`replaces: true\`.`;
    throw new RealmgateError('plugin', message);
  }

  abort(): void {
    this.#stopping.abort(new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.'));
  }

  /** One module that fails to stop, or runs past the step's deadline, keeps no other from stopping. Gives the failures. */
  async stop(phase: Phase, deadlines: StopDeadlines, step: StopStep): Promise<unknown[]> {
    const failures: unknown[] = [];
    const fail = (error: unknown) => {
      this.scope.report(error);
      failures.push(error);
    };
    for (const module of this.#modules.toReversed()) {
      if (!module[phase]) continue;
      // Tracked, so that a module that misses its deadline still counts as work under way.
      const stopped = this.scope.track((async () => await module[phase]?.())().catch(fail));
      // A built-in is never cut short here: it saves players, and writes a rescue file if the store is too slow.
      if (this.scope.isBuiltIn && phase === 'beforeShut') await stopped;
      else if (!(await deadlines.waitFor(step, stopped))) {
        const message = `Plugin "${this.name}" has not finished its ${phase} within its share of limits.stop_seconds.`;
        this.scope.log.error(`${message} Going on without it`);
        failures.push(new RealmgateError('plugin', message));
      }
    }
    return failures;
  }

  endTimers(): void {
    this.#timers.end();
  }

  /** Removes whatever it registered, and its timers. */
  end(): void {
    this.scope.deactivate();
    this.#timers.end();
  }

  #make(create: (context: Context) => unknown): Lifecycle {
    const module = create(this.#context);
    if (typeof module !== 'object' || !module || module instanceof Promise)
      throw new Error('a module is a plain function that returns an object, such as () => ({ init() {} })');
    // A class may well have methods for its own use.
    for (const [name, value] of module.constructor === Object ? Object.entries(module) : [])
      if (typeof value === 'function' && !METHODS.includes(name))
        this.scope.log.warn(`Realmgate never calls a module's "${name}". It calls ${METHODS.join(', ')}.`);
    return module;
  }
}
