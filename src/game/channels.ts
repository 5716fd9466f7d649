import { RealmgateError } from '../wire/index.js';
import type { LiveChannel } from './channel.js';
import { Protocols } from './protocols/protocols.js';
import { RunningChannel, type Surroundings } from './running-channel.js';
import type { ChannelConfig } from './settings.js';
import { findDeadPeers } from './tcp/dead-peers.js';

/** The channels that this process runs. */
export class Channels {
  readonly protocols = new Protocols();
  readonly running = new Map<string, RunningChannel>();
  /** The same, as plugins see them. */
  readonly live = new Map<string, LiveChannel>();
  readonly surroundings: Surroundings;
  #isStopping = false;

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  async open(config: ChannelConfig, temporary: boolean): Promise<LiveChannel> {
    const { id } = config;
    if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
    if (this.running.has(id)) throw new RealmgateError('conflict', `This process already runs a channel "${id}".`);
    const forget = () => this.running.delete(id) && this.live.delete(id);
    const running = new RunningChannel(config, this.protocols.of(config), this.surroundings, forget);
    this.running.set(id, running);
    this.live.set(id, running.channel);
    try {
      await running.start(temporary);
      return running.channel;
    } catch (error) {
      await running.channel.close();
      throw error;
    }
  }

  /** Clears away what time has ended: dead TCP peers, and the memory of ended sessions. */
  async sweep(): Promise<void> {
    for (const channel of this.live.values()) channel.ended.forgetExpired();
    const sockets = [...this.running.values()].flatMap(({ port }) => [...port.listener.sockets]);
    if (sockets.length === 0) return;
    for (const socket of await findDeadPeers(sockets, this.surroundings.core.limits.dead_peer_seconds))
      socket.destroy();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await Promise.all([...this.running.values()].map((one) => one.stop('stopping', 'The server is shutting down.')));
  }
}
