import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { channelsFor, libraries, StoreHolder, type Config, type HeldStore } from '../../app/index.js';
import type { RestartStatus } from '../../net/index.js';
import { manifest } from '../../package/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import type { Launch } from '../launch.js';
import type { Server, ServerDeps } from '../serve.js';
import { catchUncaught } from '../uncaught.js';
import type { Assignment } from './messages.js';
import { placeChannels } from './placement.js';
import { replaceWorkers } from './replace-workers.js';
import { Supervisor } from './supervisor.js';

const countOf = ({ workers = 1 }: Config) => (workers === 'auto' ? availableParallelism() : workers);

/** A function cannot be sent to a worker, so its errors about a plugin's options name no line. */
const sendable = (launch: Launch): Launch => ({
  ...launch,
  config: {
    ...launch.config,
    plugins: launch.config.plugins.map((entry) =>
      typeof entry === 'object' && 'plugin' in entry ? { ...entry, locate: undefined } : entry,
    ),
  },
});

/** The process that runs workers. It holds the store and the public ports for them, and runs no game itself. */
export class Parent implements Server {
  readonly crashed: Promise<never>;
  readonly #launch: Launch;
  readonly #deps: ServerDeps;
  readonly #holder: StoreHolder;
  readonly #count: number;
  #running?: { supervisor: Supervisor; held: HeldStore };
  #names: string[] = [];
  #restart: RestartStatus;
  #isStopping = false;

  constructor(launch: Launch, deps: ServerDeps) {
    this.#launch = launch;
    this.#deps = deps;
    this.crashed = catchUncaught(undefined, deps.log, deps.over);
    this.#count = countOf(launch.config);
    this.#holder = new StoreHolder(launch.config, launch, deps.log, libraries);
    this.#restart = { state: 'none', replaced: 0, workers: this.#count, error: null };
  }

  async start(): Promise<string> {
    const { log, printLine, onStopRequest } = this.#deps;
    const held = await this.#holder.start(process.env.REALMGATE_ADMIN_TOKEN);
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');
    const supervisor: Supervisor = new Supervisor({
      store: held.store,
      log,
      printLine,
      requests: {
        stop: onStopRequest,
        restart: (seconds) => this.#beginRestart(supervisor, held, seconds),
        restartStatus: () => this.#restart,
      },
    });
    this.#running = { supervisor, held };
    const channels = await supervisor.start(this.#assign(this.#launch, held));
    const { ipc } = supervisor.anyWorker();
    this.#names = await ipc.ask('commandNames');
    return ipc.ask('banner', { channels, isTerminal: process.stderr.isTTY });
  }

  async runCommand(line: string): Promise<string> {
    if (!this.#running) throw new RealmgateError('unavailable', 'Realmgate is starting.');
    const { ipc } = this.#running.supervisor.anyWorker();
    const output = await ipc.ask('command', line);
    this.#names = await ipc.ask('commandNames').catch(() => this.#names);
    return output;
  }

  commandNames(): string[] {
    return this.#names;
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    try {
      await this.#running?.supervisor.stop();
    } finally {
      await this.#holder.stop();
    }
  }

  #assign(launch: Launch, { adminToken, isDatabase, hasFolder }: HeldStore): Assignment[] {
    const workers = [...(this.#running?.supervisor.places.values() ?? [])];
    const running = new Map(workers.flatMap(({ assignment, number }) => assignment.channels.map((id) => [id, number])));
    const placed = placeChannels(channelsFor(launch.config, launch), this.#count, running);
    return Array.from({ length: this.#count }, (_, index) => ({
      launch: sendable(launch),
      number: index + 1,
      count: this.#count,
      channels: [...placed].flatMap(([id, number]) => (number === index + 1 ? id : [])),
      adminToken,
      isStoreServed: !isDatabase,
      hasFolder,
      dev: this.#deps.dev,
      version: manifest.version,
    }));
  }

  /** Throws for what is wrong at first sight. The rest shows in the status. */
  #beginRestart(supervisor: Supervisor, held: HeldStore, seconds: number): RestartStatus {
    if (this.#restart.state === 'running') throw new RealmgateError('conflict', 'The workers are being restarted.');
    if (supervisor.places.size === 0) throw new RealmgateError('unavailable', 'The workers are starting.');
    const launch = this.#deps.readAgain();
    const changed = (['workers', 'store', 'data'] as const).find(
      (key) => launch.config[key] !== this.#launch.config[key],
    );
    if (changed)
      throw new RealmgateError('config', `A restart cannot change "${changed}". Stop Realmgate and start it.`);
    const assignments = this.#assign(launch, held);
    this.#restart = { state: 'running', replaced: 0, workers: this.#count, error: null };
    void this.#replaceAll(supervisor, assignments, seconds, this.#deps.log);
    return this.#restart;
  }

  async #replaceAll(supervisor: Supervisor, assignments: Assignment[], seconds: number, log: Logger): Promise<void> {
    const status = this.#restart;
    try {
      await replaceWorkers(supervisor, log, { assignments, seconds, onReplaced: () => void status.replaced++ });
      await supervisor.ports.closeUnused();
      status.state = 'done';
      log.info('Restarted the workers');
    } catch (error) {
      [status.state, status.error] = ['failed', messageOf(error)];
      const err = error instanceof RealmgateError ? error.cause : error;
      if (!this.#isStopping)
        log.error({ cause: status.error, err, replaced: status.replaced }, 'The restart has failed');
    }
  }
}
