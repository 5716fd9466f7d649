import type { ChannelAdmission } from '../admission/index.js';
import type { ChannelLease } from '../directory/index.js';
import { RealmgateError } from '../wire/index.js';
import type { LiveChannel } from './channel.js';
import type { HandedChannel } from './hand-over.js';
import { Protocols } from './protocols/protocols.js';
import { ChannelRunner, type RunnerDeps } from './channel-runner.js';
import type { ChannelConfig } from './settings.js';
import type { RoomPort } from './tcp/room-port.js';
import { DeadPeers } from './tcp/dead-peers.js';

/** The channels that this process runs. */
export class Channels {
  readonly protocols = new Protocols();
  readonly runners = new Map<string, ChannelRunner>();
  /** The same channels, as plugins see them. */
  readonly live = new Map<string, LiveChannel>();
  readonly deps: RunnerDeps;
  roomPort?: RoomPort;
  readonly #deadPeers = new DeadPeers();
  #isStopping = false;

  constructor(deps: RunnerDeps) {
    this.deps = deps;
  }

  async open(config: ChannelConfig, temporary: boolean, handed?: HandedChannel): Promise<LiveChannel> {
    const runner = this.#add(config);
    try {
      await runner.start(temporary, handed);
      return runner.channel;
    } catch (error) {
      await runner.channel.close();
      throw error;
    }
  }

  openRoom(
    config: ChannelConfig,
    lease: ChannelLease,
    onClosed: () => void,
  ): { channel: LiveChannel; admission: ChannelAdmission } {
    const runner = this.#add(config, onClosed);
    runner.channel.port = config.port;
    return { channel: runner.channel, admission: runner.admit(lease) };
  }

  #add(config: ChannelConfig, onClosed?: () => void): ChannelRunner {
    const { id } = config;
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
    if (this.runners.has(id)) throw new RealmgateError('conflict', `This process already runs a channel "${id}".`);
    const runner = new ChannelRunner(config, this.protocols.of(config), this.deps, () => {
      this.runners.delete(id);
      this.live.delete(id);
      onClosed?.();
    });
    this.runners.set(id, runner);
    this.live.set(id, runner.channel);
    return runner;
  }

  /** Closes the sockets of dead peers, and forgets the sessions that ended too long ago to be resumed. */
  async sweep(): Promise<void> {
    for (const channel of this.live.values()) channel.ended.forgetExpired();
    const sockets = [this.roomPort, ...this.runners.values()].flatMap((one) => [
      ...(one?.port?.listener.sockets ?? []),
    ]);
    for (const socket of await this.#deadPeers.find(sockets, this.deps.game.limits.dead_peer_seconds)) socket.destroy();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await Promise.all([...this.runners.values()].map((one) => one.stop('stopping', 'The server is shutting down.')));
    await this.roomPort?.port.listener.close();
  }
}
