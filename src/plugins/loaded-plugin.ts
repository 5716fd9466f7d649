import type { Logger } from 'pino';
import { messageOf, RealmgateError } from '../wire/index.js';
import { Commands } from './commands.js';
import type { Context, Lifecycle, Phase, Plugin } from './plugin.js';
import { Scope } from './scope.js';
import type { Services } from './services.js';

/** A plugin's running modules, with the scope and the context that they share. */
export class LoadedPlugin {
  readonly scope: Scope;
  readonly #plugin: Plugin;
  readonly #context: Context;
  readonly #stopping = new AbortController();
  /** The modules that have been woken, and so must be shut. */
  readonly #modules: Lifecycle[] = [];

  constructor(plugin: Plugin, services: Services, log: Logger, configPath: string) {
    const scope = new Scope(plugin.name, log.child({ plugin: plugin.name }));
    this.scope = scope;
    this.#plugin = plugin;
    this.#context = {
      provide: (service, implementation) => services.provide(scope, service, implementation),
      use: (service) => services.use(scope, service),
      command: (name, command) => services.use(scope, Commands).add(name, command),
      after(milliseconds, task) {
        const cancel = repeat(scope, milliseconds, () => {
          cancel();
          return task();
        });
        return cancel;
      },
      every: (milliseconds, task) => repeat(scope, milliseconds, task),
      state: {},
      options: undefined,
      configPath,
      log: scope.log,
      signal: this.#stopping.signal,
    };
  }

  async start(phase: Phase): Promise<void> {
    try {
      if (phase === 'awake') for (const create of this.#plugin.modules) this.#modules.push(create(this.#context));
      for (const module of this.#modules) if ((await module[phase]?.()) === false) throw new Error('it returned false');
    } catch (error) {
      if (error instanceof RealmgateError) throw error;
      const message = `Plugin "${this.scope.plugin}" failed in ${phase}: ${messageOf(error)}`;
      throw new RealmgateError('plugin', message, { cause: error });
    }
  }

  abort(): void {
    this.#stopping.abort(new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.'));
  }

  /** One module's failure to stop keeps no other from stopping. Gives the failures. */
  async stop(phase: Phase): Promise<unknown[]> {
    const failures: unknown[] = [];
    for (const module of this.#modules.toReversed()) {
      try {
        await module[phase]?.();
      } catch (error) {
        this.scope.report(error);
        failures.push(error);
      }
    }
    return failures;
  }
}

function repeat(scope: Scope, milliseconds: number, task: () => unknown): () => void {
  return scope.register(() => {
    const timer = setInterval(scope.guard(task), milliseconds);
    return () => clearInterval(timer);
  });
}
