import { fork, type ChildProcess, type SendHandle } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Duplex } from 'node:stream';
import { withTimeout } from '../../plugins/index.js';
import { serveStore, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { ListedChannel } from '../banner.js';
import { COMPILE_CACHE } from '../compile-cache.js';
import { Ipc, type Handlers } from './ipc.js';
import { STORE_FD, type Assignment, type ParentCalls, type WorkerCalls } from './messages.js';

const PROGRAM = new URL('worker.js', import.meta.url);
/** A worker that has not taken a connection within this time gets no more until it has. */
const STUCK_MS = 500;
/** A program that a plugin started may hold the worker's output open for ever. */
const LAST_LINES_MS = 200;
/** How long a stop may run past `limits.stop_seconds` before the worker is killed. */
const KILL_AFTER_MS = 500;

/** The calls that concern more than the one worker. */
export type SupervisorCalls = Omit<Handlers<ParentCalls>, 'assignment' | 'ready' | 'failed'>;

export interface WorkerDeps {
  store: Store;
  /** Takes each line of a worker's standard output. */
  printLine: (line: string) => void;
  handlersFor: (worker: WorkerProcess) => SupervisorCalls;
}

/** The parent has the debugger's port. */
const execArgv = process.execArgv.map((word) => word.replace(/^--inspect(-brk|-wait)?(=.*)?$/, '--inspect=0'));

/** One worker, as its parent sees it. */
export class WorkerProcess {
  readonly assignment: Assignment;
  readonly ipc: Ipc<WorkerCalls, ParentCalls>;
  state: 'starting' | 'ready' | 'retiring' | 'ended' = 'starting';
  /** Gives its channels once it serves. It rejects if the worker ends first. */
  readonly ready: Promise<ListedChannel[]>;
  /** Gives what went wrong, or nothing after a clean stop. */
  readonly ended: Promise<RealmgateError | undefined>;
  /** The ids of the processes that it runs: one, or one for each role. */
  readonly processes: string[] = [];
  url: string | undefined;
  readonly #child: ChildProcess;
  #failure?: RealmgateError;
  #untaken = 0;
  #lastTaken = 0;

  constructor(assignment: Assignment, { store, printLine, handlersFor }: WorkerDeps) {
    this.assignment = assignment;
    const child = (this.#child = fork(PROGRAM, {
      execArgv,
      env: { NODE_COMPILE_CACHE: COMPILE_CACHE, ...process.env },
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', assignment.isStoreServed ? 'pipe' : 'ignore'],
    }));
    const [, stdout, stderr] = child.stdio;
    const storePipe = child.stdio[STORE_FD];
    if (stdout) createInterface(stdout).on('line', printLine);
    if (stderr) createInterface(stderr).on('line', (line) => console.error(line));
    if (storePipe instanceof Duplex) serveStore(store, storePipe);

    let markReady: (channels: ListedChannel[]) => void = () => {};
    this.ipc = new Ipc<WorkerCalls, ParentCalls>(child, {
      ...handlersFor(this),
      assignment: () => assignment,
      ready: (channels) => {
        if (this.state === 'starting') this.state = 'ready';
        markReady(channels);
      },
      failed: ({ code, message, cause }) => void (this.#failure = new RealmgateError(code, message, { cause })),
    });
    this.ended = this.#awaitEnd();
    this.ready = new Promise((resolve, reject) => {
      markReady = resolve;
      void this.ended.then((failure) => reject(failure ?? this.#fault('was stopped while it was starting')));
    });
    this.ready.catch(() => undefined);
  }

  get number(): number {
    return this.assignment.number;
  }

  get pid(): number {
    return this.#child.pid ?? 0;
  }

  get isStuck(): boolean {
    return this.#untaken > 0 && performance.now() - this.#lastTaken > STUCK_MS;
  }

  /** Says whether the worker has taken it. */
  async giveConnection(port: string, handle: SendHandle): Promise<boolean> {
    if (this.#untaken++ === 0) this.#lastTaken = performance.now();
    const isTaken = await this.ipc.ask('connection', port, handle).catch(() => false);
    this.#untaken--;
    this.#lastTaken = performance.now();
    return isTaken;
  }

  /** Gives what went wrong, if anything did. */
  async stop(): Promise<RealmgateError | undefined> {
    if (this.state !== 'ended') this.state = 'retiring';
    this.ipc.tell('stop');
    const milliseconds = this.assignment.launch.config.limits.stop_seconds * 1000 + KILL_AFTER_MS;
    const timer = setTimeout(() => {
      this.#failure ??= this.#fault('did not stop within limits.stop_seconds, and was killed');
      this.#child.kill('SIGKILL');
    }, milliseconds);
    return this.ended.finally(() => clearTimeout(timer));
  }

  async #awaitEnd(): Promise<RealmgateError | undefined> {
    const child = this.#child;
    const closed = once(child, 'close').catch(() => undefined);
    const cause = await new Promise<string | undefined>((resolve) => {
      child.on('exit', (code, signal) => resolve(code === 0 ? undefined : `ended with ${signal ?? `code ${code}`}`));
      child.on('error', ({ message }) => child.pid ?? resolve(`could not be started: ${message}`));
    });
    this.state = 'ended';
    await withTimeout(LAST_LINES_MS, closed);
    child.stdio[STORE_FD]?.destroy();
    return this.#failure ?? (cause === undefined ? undefined : this.#fault(cause));
  }

  #fault(what: string): RealmgateError {
    return new RealmgateError('unavailable', `Worker ${this.number} ${what}.`);
  }
}
