import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { withTimeout, type Scope } from '../plugins/index.js';
import { pause } from '../store/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { Cluster, RequestHandler, SingletonLease } from './cluster.js';
import { Singleton, type SingletonDeps } from './singleton.js';

const TOPIC = 'realmgate.singleton';
/** Long enough for the lease of a paused process to lapse. */
const SEARCH_BEATS = 20;
const LOOKS_A_BEAT = 10;

const request = z.object({ name: z.string(), message: z.unknown().optional() });
/** There is none if the process that was asked does not run the singleton. */
const reply = z.object({ answer: z.unknown().optional() }).optional();

/** The tasks that run in one process of the service, and the way to them. */
export class Singletons {
  readonly #deps: SingletonDeps;
  readonly #byName = new Map<string, Singleton>();
  readonly #closed = new AbortController();

  constructor(deps: Omit<SingletonDeps, 'closed'>) {
    this.#deps = { ...deps, closed: this.#closed.signal };
    setMaxListeners(0, this.#closed.signal);
    deps.processes.answer(TOPIC, (sent, from) => {
      const { name, message } = request.parse(sent);
      return this.#named(name).serve(message, from);
    });
  }

  offer(scope: Scope, ...[name, task, { onDemand = false } = {}]: Parameters<Cluster['singleton']>): () => void {
    const singleton = this.#named(name);
    // Not guarded, since a stop would wait for a task that runs until its signal aborts.
    async function start(lease: SingletonLease): Promise<RequestHandler | undefined> {
      try {
        const handler = await task(lease);
        return isHandler(handler) ? scope.meter(handler) : undefined;
      } catch (cause) {
        if (!lease.signal.aborted) scope.report(cause);
        throw new RealmgateError('plugin', `The singleton "${name}" failed: ${messageOf(cause)}`, { cause });
      }
    }
    return scope.register(() => singleton.offer({ start, onDemand }));
  }

  /** Sends the request on only while it is certain that no task has seen it. */
  async ask(name: string, message: unknown, seconds = 10): Promise<unknown> {
    const { processes, beatMs, closed } = this.#deps;
    const singleton = this.#named(name);
    const deadline = performance.now() + Math.min(seconds * 1000, SEARCH_BEATS * Math.max(beatMs, 1000));
    for (let looks = 0; !closed.aborted && performance.now() < deadline; looks++) {
      const { holder } = singleton;
      if (holder !== undefined && processes.isReachable(holder)) {
        const served = reply.parse(await processes.ask(holder, TOPIC, { name, message }, seconds));
        if (served) return served.answer;
      }
      if (looks > 0) await pause(closed, beatMs / LOOKS_A_BEAT);
      await withTimeout(deadline - performance.now(), singleton.locate());
    }
    throw new RealmgateError('unavailable', `No process in reach runs the singleton "${name}".`);
  }

  /** The leases need no release, since they end with this process's own. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#byName.values()].map((singleton) => singleton.stopTask()));
  }

  #named(name: string): Singleton {
    if (typeof name !== 'string' || !/^[^\p{Surrogate}]{1,200}$/u.test(name))
      throw new RealmgateError('invalid', `A singleton's name is text of 1 to 200 characters.`);
    const singleton = this.#byName.get(name) ?? new Singleton(name, this.#deps);
    this.#byName.set(name, singleton);
    return singleton;
  }
}

const isHandler = (value: unknown): value is RequestHandler => typeof value === 'function';
