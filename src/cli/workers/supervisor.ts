import type { SendHandle } from 'node:child_process';
import type { Logger } from 'pino';
import type { HandedChannel } from '../../game/index.js';
import { throttledLog } from '../../plugins/index.js';
import { pause, PROCESSES_TABLE, type Store } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import type { ListedChannel } from '../banner.js';
import type { Assignment, GivenSocket, SiblingAddresses } from './messages.js';
import { SharedPorts } from './shared-ports.js';
import { closeHandle } from './socket-handles.js';
import { UsageRelay } from './usage-relay.js';
import { WorkerProcess, type SupervisorCalls } from './worker-process.js';

/** The wait before a worker is started again doubles from `first` to `most`, unless the last one ran for `steady`. */
const BACK_OFF_MS = { first: 100, most: 30_000, steady: 30_000 };

export interface SupervisorDeps {
  store: Store;
  log: Logger;
  printLine: (line: string) => void;
  /** What an operator asks for through any worker. */
  requests: Pick<SupervisorCalls, 'stop' | 'restart' | 'restartStatus'>;
}

/** Keeps one worker running in each place, and passes sockets and news between them. */
export class Supervisor {
  readonly ports: SharedPorts;
  /** The worker in each place, by its number. */
  readonly places = new Map<number, WorkerProcess>();
  /** Those, and any that are replacing them or have been replaced. */
  readonly #workers = new Set<WorkerProcess>();
  readonly #usage = new UsageRelay(this.#workers);
  readonly #deps: SupervisorDeps;
  readonly #stopping = new AbortController();
  readonly #woundDown = new Map<WorkerProcess, () => void>();
  #isServing = false;

  constructor(deps: SupervisorDeps) {
    this.#deps = deps;
    this.ports = new SharedPorts(throttledLog(deps.log));
  }

  /** Resolves with their channels when all of them serve. It rejects if one fails first. */
  async start(assignments: Assignment[]): Promise<ListedChannel[]> {
    const workers = assignments.map((assignment) => this.spawn(assignment));
    const channels = await Promise.all(workers.map(({ ready }) => ready));
    this.#isServing = true;
    for (const worker of workers) this.install(worker);
    await Promise.all(workers.map(({ ipc }) => ipc.ask('serving')));
    return channels.flat();
  }

  /** `freeChannels` is called when the worker is about to open its channels. */
  spawn(assignment: Assignment, freeChannels = (): Promise<HandedChannel[]> => Promise.resolve([])): WorkerProcess {
    if (this.#stopping.signal.aborted) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
    const worker = new WorkerProcess(assignment, {
      ...this.#deps,
      handlersFor: (from) => ({
        ...this.#deps.requests,
        listen: (port) => this.ports.add(port, from),
        stopListening: (port) => this.ports.remove(from, port),
        announce: ({ process, url }) => {
          from.processes.push(process);
          from.url ??= url;
          this.#tellSiblings();
          if (this.#isServing) from.ipc.tell('serving');
        },
        give: (socket, handle) => this.#passOn(socket, handle),
        usage: (entries) => this.#usage.pass(from, entries),
        prepared: freeChannels,
        woundDown: () => this.#awaitOthers(from),
      }),
    });
    this.#workers.add(worker);
    void worker.ended.then(() => this.#forget(worker));
    return worker;
  }

  /** Makes a worker the one in its place, where it is started again whenever it ends. */
  install(worker: WorkerProcess, waited = 0): void {
    this.places.set(worker.number, worker);
    void this.#startAgainAfter(worker, waited);
  }

  /** Any worker that serves. */
  anyWorker(): WorkerProcess {
    const worker = [...this.places.values()].find(({ state }) => state === 'ready');
    if (worker) return worker;
    throw new RealmgateError('unavailable', 'No worker is running just now.');
  }

  /** Rejects, once all have ended, if one that had started did not stop cleanly. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const stops = [...this.#workers].map(async (worker) => {
      const hadStarted = worker.state === 'ready' || worker.state === 'retiring';
      const failure = await worker.stop();
      return (hadStarted && failure) || [];
    });
    const [first, ...others] = (await Promise.all(stops)).flat();
    await this.ports.closeUnused();
    if (first)
      throw new RealmgateError(first.code, [first, ...others].map(messageOf).join('\n'), { cause: first.cause });
  }

  async #startAgainAfter(worker: WorkerProcess, waited: number): Promise<void> {
    const { signal } = this.#stopping;
    const isWanted = () => !signal.aborted && this.places.get(worker.number) === worker;
    const began = performance.now();
    const failure = await worker.ended;
    if (!isWanted()) return;
    const { first, most, steady } = BACK_OFF_MS;
    const wait = performance.now() - began > steady ? first : Math.min(most, Math.max(first, 2 * waited));
    const details = { worker: worker.number, cause: failure?.message, err: failure?.cause };
    this.#deps.log.error(details, `A worker has ended. Starting it again in ${wait / 1000} s`);
    await pause(signal, wait);
    if (isWanted()) this.install(this.spawn(worker.assignment), wait);
  }

  #forget(worker: WorkerProcess): void {
    this.#workers.delete(worker);
    this.ports.remove(worker);
    this.#usage.forget(worker);
    this.#tellSiblings();
    this.#releaseIfAllWoundDown();
    // With its row gone, its channels and players are free at once. If this fails, its lease lapses as any other does.
    const rows = worker.processes.map((id) => ({ id }));
    this.#deps.store.remove(PROCESSES_TABLE, rows).catch(() => undefined);
  }

  #tellSiblings(): void {
    const workers = [...this.#workers].filter(({ processes }) => processes.length > 0);
    const siblings: SiblingAddresses = new Map(
      workers.flatMap(({ processes, pid, url }) => processes.map((id) => [id, { pid, url }])),
    );
    for (const { ipc } of workers) ipc.tell('siblings', siblings);
  }

  async #passOn(socket: GivenSocket, handle: SendHandle): Promise<void> {
    const owner = [...this.#workers].find(({ processes }) => processes.includes(socket.process));
    await owner?.ipc.ask('socket', socket, handle).catch(() => undefined);
    closeHandle(handle);
  }

  /** In a stop, each worker's gateway outlasts the others' sessions, whose last notices may pass through it. */
  async #awaitOthers(worker: WorkerProcess): Promise<void> {
    if (!this.#stopping.signal.aborted) return;
    await new Promise<void>((resolve) => {
      this.#woundDown.set(worker, resolve);
      this.#releaseIfAllWoundDown();
    });
  }

  #releaseIfAllWoundDown(): void {
    if ([...this.#workers].every((worker) => this.#woundDown.has(worker))) this.#woundDown.forEach((go) => go());
  }
}
