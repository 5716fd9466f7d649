import { availableParallelism } from 'node:os';
import { channelsFor, libraries, StoreHolder, type Config, type HeldStore } from '../../app/index.js';
import { manifest } from '../../package/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { Launch } from '../launch.js';
import type { Server, ServerDeps } from '../serve.js';
import { catchUncaught } from '../uncaught.js';
import type { Assignment } from './messages.js';
import { placeChannels } from './placement.js';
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
  #placed?: Map<string, number>;
  #names: string[] = [];
  #isStopping = false;

  constructor(launch: Launch, deps: ServerDeps) {
    this.#launch = launch;
    this.#deps = deps;
    this.crashed = catchUncaught(undefined, deps.log, deps.over);
    this.#count = countOf(launch.config);
    this.#holder = new StoreHolder(launch.config, launch, deps.log, libraries);
  }

  async start(): Promise<string> {
    const { log, printLine, onStopRequest } = this.#deps;
    const held = await this.#holder.start(process.env.REALMGATE_ADMIN_TOKEN);
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate was stopped while it was starting.');
    const supervisor = new Supervisor(this.#launch.config, this.#count, {
      store: held.store,
      log,
      printLine,
      requests: {
        stop: onStopRequest,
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
    const placed = placeChannels(channelsFor(launch.config, launch), this.#count, this.#placed);
    this.#placed = new Map([...(this.#placed ?? []), ...placed]);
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
}
