import { setTimeout as sleep } from 'node:timers/promises';
import type { Admission, LocalDoor } from '../admission/index.js';
import type { ChannelLease, Directory, Drain } from '../directory/index.js';
import { RealmgateError, type CloseReason, type Notice } from '../wire/index.js';
import { LiveChannel } from './channel.js';
import type { Core } from './core.js';
import { Drainer } from './drainer.js';
import type { Session } from './game.js';
import type { Duplex } from './protocols/protocols.js';
import type { LiveSession } from './session.js';
import type { ChannelConfig, GameConfig } from './settings.js';
import { Port, type Network } from './tcp/port.js';

const POLL_MS = 100;

export interface Surroundings {
  config: GameConfig;
  core: Core;
  network: Network;
  directory: Directory;
  admission: Admission;
}

/** A channel from its start to its stop: its port, its claim on its row, and its door. */
export class RunningChannel {
  readonly channel: LiveChannel;
  readonly port: Port;
  readonly #config: ChannelConfig;
  readonly #surroundings: Surroundings;
  readonly #onStopped: () => void;
  #open?: { claim: ChannelLease; door: LocalDoor; drainer: Drainer };
  #starting?: Promise<void>;
  #stopping?: Promise<void>;

  constructor(config: ChannelConfig, protocol: Duplex, surroundings: Surroundings, onStopped: () => void) {
    const lacks = (key: string, need: string) =>
      new RealmgateError('config', `Channel "${config.id}" sets ${key}, which needs ${need}.`);
    if (config.tls && !surroundings.config.tls) throw lacks('tls', 'tls: { cert, key }');
    if (config.proxy_protocol && !surroundings.config.trust_proxy.length) throw lacks('proxy_protocol', 'trust_proxy');
    this.#config = config;
    this.#surroundings = surroundings;
    this.#onStopped = onStopped;
    const close = (message = 'This channel has closed.') => this.#close(message);
    this.channel = new LiveChannel(config, protocol, surroundings.core, close);
    this.port = new Port(config, protocol.out, surroundings.network);
  }

  start(temporary: boolean): Promise<void> {
    return (this.#starting ??= this.#start(temporary));
  }

  /** Follows the directory. */
  refresh(): void {
    if (!this.#open || this.#stopping) return;
    const { claim, door, drainer } = this.#open;
    if (claim.isLost()) {
      this.#surroundings.core.log.error({ channel: claim.id }, 'Another process has taken or removed this channel');
      return void this.stop('unavailable', 'This channel has moved to another server.');
    }
    door.refresh();
    drainer.follow(this.#drains());
  }

  notifyAll(notice: Notice): void {
    for (const session of this.channel.sessions.values()) session.notify(notice);
  }

  warnOfDrains(session: Session): void {
    if (!this.#open?.drainer.isDraining) return;
    for (const { seconds_left: seconds, message } of this.countdowns)
      session.notify({ type: 'drain', seconds, message });
  }

  /** Ends every session, ticket and place in the queue. */
  empty(reason: CloseReason, message: string): void {
    this.channel.isEmptying = true;
    this.#open?.door.seats.endAll(reason, message);
    this.channel.isEmptying = false;
  }

  get queueSize(): number {
    return this.#open?.door.seats.queue.size ?? 0;
  }

  get countdowns(): Drainer['countdowns'] {
    return this.#open?.drainer.countdowns ?? [];
  }

  stop(reason: CloseReason, message: string): Promise<void> {
    return (this.#stopping ??= this.#stop(reason, message).finally(this.#onStopped));
  }

  /** A transferred client that has dropped gets its ticket by resuming, so the port and the door outlast the sessions. */
  async #close(message: string): Promise<void> {
    if (this.#open && !this.#stopping) {
      this.#open.door.isClosing = true;
      this.empty('unavailable', message);
      for (const session of this.channel.ended.sessions()) await this.#awaitArrival(session);
    }
    return this.stop('unavailable', message);
  }

  async #awaitArrival({ ticket, departure }: LiveSession): Promise<void> {
    while (!this.#stopping && this.channel.ended.get(ticket) && (await departure?.isPending())) await sleep(POLL_MS);
  }

  async #start(temporary: boolean): Promise<void> {
    const { config, directory, admission } = this.#surroundings;
    const { id, bind, port } = this.#config;
    const bound = await this.port.listener.listen(
      `Channel "${id}"`,
      bind?.host ?? config.listen.host,
      bind?.port ?? port,
    );
    this.channel.port = port || bound;
    const claim = await directory.claim({ ...this.#config, port: this.channel.port }, temporary);
    const finish = (message: string) => this.empty('drained', message);
    const drainer = new Drainer(this.#drains(), (notice) => this.notifyAll(notice), finish);
    this.port.door = admission.open(claim, this.channel);
    this.#open = { claim, drainer, door: this.port.door };
  }

  async #stop(reason: CloseReason, message: string): Promise<void> {
    await Promise.allSettled([this.#starting]);
    const { claim, drainer } = this.#open ?? {};
    // The claim goes first, so that no join under way gets a seat behind the last one out.
    const released = claim?.release();
    this.empty(reason, message);
    drainer?.follow([]);
    if (claim) this.#surroundings.admission.close(claim);
    await Promise.all([released, this.port.listener.close()]);
  }

  #drains(): Drain[] {
    const { directory } = this.#surroundings;
    const rows = [directory.channel(this.#config.id), directory.host(this.#config.host)];
    return rows.flatMap((row) => (row?.is_offline && row.drain) || []);
  }
}
