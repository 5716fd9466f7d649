import { randomUUID } from 'node:crypto';
import type { Processes } from '../directory/index.js';
import { withTimeout } from '../plugins/index.js';
import { LEASES_TABLE, pause, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import type { RequestHandler, SingletonLease } from './cluster.js';

/** How long a task that was told to stop may keep its lease, to finish what it has begun. */
const FINISH_MS = 500;

export interface SingletonDeps {
  store: Store;
  processes: Processes;
  beatMs: number;
  /** Whether a process of the service is out of reach. It may be taking this one for dead. */
  isCutOff(): boolean;
  /** Resolves when every plugin has started. */
  started: Promise<void>;
  /** Aborted when this process stops. */
  closed: AbortSignal;
}

/** A task that this process offers to run. */
export interface SingletonTask {
  start(lease: SingletonLease): Promise<RequestHandler | undefined>;
  onDemand: boolean;
}

/** One run of a task in this process. */
interface Term {
  /** Its mark in the lease's row, which no other run has. */
  token: string;
  stop: AbortController;
  handler: Promise<RequestHandler | undefined>;
  /** The start and the requests that are under way. */
  work: Set<Promise<unknown>>;
}

/** Runs a job once for all the calls that come before it begins, and never twice at once. */
function coalesced(job: () => Promise<void>): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= last.then(() => ((next = undefined), job()));
    last = next.catch(() => undefined);
    return next;
  };
}

/**
 * One singleton, as this process sees it. Its lease is a row that names the holder. Another process takes that row
 * only when the holder has given it up, or when the holder's own lease as a process has lapsed.
 */
export class Singleton {
  /** The process that the row named when it was last read. */
  holder: string | undefined;
  readonly #name: string;
  readonly #deps: SingletonDeps;
  #task?: SingletonTask;
  #term?: Term;
  #isAskedFor = false;
  #isReviewing = false;

  constructor(name: string, deps: SingletonDeps) {
    this.#name = name;
    this.#deps = deps;
  }

  /** Makes this process a candidate, until the returned function is called. */
  offer(task: SingletonTask): () => void {
    if (this.#task) throw new RealmgateError('plugin', `Two tasks are the singleton "${this.#name}".`);
    this.#task = task;
    if (!task.onDemand) void this.#keepReviewing();
    return () => {
      this.#task = undefined;
      this.#term?.stop.abort();
      if (this.#term) this.#review().catch(() => undefined);
    };
  }

  /** Finds out who holds the lease, and takes it if it is free and this process has the task. */
  locate(): Promise<void> {
    this.#isAskedFor = true;
    void this.#keepReviewing();
    return this.#review();
  }

  /** Handles a request, or gives nothing if the task does not run here. */
  async serve(message: unknown, from: string): Promise<{ answer: unknown } | undefined> {
    if (!this.#term) await this.locate();
    // A process that was paused must not answer from what it remembers, if another has taken over meanwhile.
    else if (!this.#deps.processes.isAlone) await this.#confirm();
    const term = this.#term;
    if (!term || term.stop.signal.aborted) return undefined;
    const answer = term.handler.then((handler) => {
      if (handler) return handler(message, from);
      throw new RealmgateError('not_found', `The singleton "${this.#name}" takes no requests.`);
    });
    term.work.add(answer);
    return { answer: await answer.finally(() => term.work.delete(answer)) };
  }

  /** Stops the task if it runs here, and gives it a moment to finish. */
  async stopTask(): Promise<void> {
    this.#term?.stop.abort();
    if (this.#term) await withTimeout(FINISH_MS, Promise.allSettled(this.#term.work));
  }

  /** Stops the task if the lease is lost. Through an outage it goes on, unless another process may be taking over. */
  readonly #confirm = coalesced(async () => {
    const term = this.#term;
    const isHeld = await this.#deps.store.get(LEASES_TABLE, this.#name).then(
      (row) => row?.token === term?.token,
      () => !this.#deps.isCutOff(),
    );
    if (!isHeld) term?.stop.abort();
  });

  readonly #review = coalesced(async () => {
    const { store, processes, closed } = this.#deps;
    const isAskedFor = this.#isAskedFor;
    this.#isAskedFor = false;
    if (this.#term && !processes.isAlone) await this.#confirm();
    if (this.#term?.stop.signal.aborted === false) return void (this.holder = processes.self);
    await this.stopTask();
    this.#term = undefined;

    const row = await store.get(LEASES_TABLE, this.#name);
    const holder = (this.holder = typeof row?.holder === 'string' ? row.holder : undefined);
    const expect = { token: typeof row?.token === 'string' ? row.token : null };
    const task = this.#task;
    if (!task || (task.onDemand && !isAskedFor)) {
      if (holder === processes.self) await store.remove(LEASES_TABLE, [{ id: this.#name, expect }]);
      return;
    }
    if (holder !== undefined && holder !== processes.self && !(await processes.isGone(holder))) return;
    const doc = { id: this.#name, holder: processes.self, token: randomUUID() };
    const [isTaken] = await store.put(LEASES_TABLE, [{ doc, expect: row ? expect : 'absent' }]);
    if (isTaken) this.holder = processes.self;
    if (isTaken && task === this.#task && !closed.aborted) this.#begin(task, doc);
  });

  /** Reviews the lease at every beat, for as long as this process wants it or may have to give it up. */
  async #keepReviewing(): Promise<void> {
    const { beatMs, closed, started, processes } = this.#deps;
    if (this.#isReviewing) return;
    this.#isReviewing = true;
    await started;
    for (let isNeeded = true; isNeeded && !closed.aborted;) {
      const hasFailed = await this.#review().then(
        () => false,
        () => true,
      );
      await pause(closed, beatMs);
      isNeeded = hasFailed || this.holder === processes.self || this.#task?.onDemand === false;
    }
    this.#isReviewing = false;
  }

  #begin(task: SingletonTask, doc: { id: string; holder: string; token: string }): void {
    const { token } = doc;
    const stop = new AbortController();
    const handler = task.start({
      signal: stop.signal,
      commit: async (writes) => {
        const { store } = this.#deps;
        if (await store.commit([...writes, { table: LEASES_TABLE, doc, expect: { token } }])) return true;
        if ((await store.get(LEASES_TABLE, doc.id))?.token === token) return false;
        stop.abort();
        throw new RealmgateError('unavailable', `This process no longer runs the singleton "${doc.id}".`);
      },
    });
    handler.catch(() => stop.abort());
    this.#term = { token, stop, handler, work: new Set([handler]) };
  }
}
