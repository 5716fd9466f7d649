import { setTimeout as sleep } from 'node:timers/promises';
import type { Admission, ChannelAdmission, Pass } from '../admission/index.js';
import type { ChannelLease, Directory, Drain } from '../directory/index.js';
import { RealmgateError, type CloseReason, type Notice } from '../wire/index.js';
import { LiveChannel } from './channel.js';
import type { GameDeps } from './deps.js';
import { DrainCountdown } from './drain-countdown.js';
import { moveDrained } from './drain-move.js';
import type { Session } from './game.js';
import type { HandedChannel } from './hand-over.js';
import type { ProtocolPair } from './protocols/protocols.js';
import type { LiveSession } from './session.js';
import type { ChannelConfig, GameConfig } from './settings.js';
import { connectionOver, TcpPort, type PortDeps } from './tcp/port.js';

const POLL_MS = 100;

export interface RunnerDeps {
  config: GameConfig;
  game: GameDeps;
  ports: PortDeps;
  directory: Directory;
  admission: Admission;
}

/** Throws if a port asks for something that the configuration lacks. `what` names the port's user. */
export function checkPort(what: string, port: Pick<ChannelConfig, 'tls' | 'proxy_protocol'>, config: GameConfig): void {
  const lacks = (key: string, need: string) =>
    new RealmgateError('config', `${what} sets ${key}, which needs ${need}.`);
  if (port.tls && !config.tls) throw lacks('tls', 'tls: { cert, key }');
  if (port.proxy_protocol && !config.trust_proxy.length) throw lacks('proxy_protocol', 'trust_proxy');
}

/**
 * Starts and stops one channel: it binds the port, claims the channel's row in the directory and opens admission. A
 * room has neither port nor row, and begins at `admit`.
 */
export class ChannelRunner {
  readonly channel: LiveChannel;
  port?: TcpPort;
  readonly #config: ChannelConfig;
  readonly #deps: RunnerDeps;
  readonly #onStopped: () => void;
  /** The transfers that were on their way here when a drain ended. */
  readonly #drainedTransfers = new WeakMap<Pass, Drain>();
  #open?: { lease: ChannelLease; admission: ChannelAdmission; countdown: DrainCountdown };
  #starting?: Promise<void>;
  #stopping?: Promise<void>;
  /** It is passing to another process, so its row no longer speaks of this one. */
  #isPassingOn = false;

  constructor(config: ChannelConfig, protocol: ProtocolPair, deps: RunnerDeps, onStopped: () => void) {
    this.#config = config;
    this.#deps = deps;
    this.#onStopped = onStopped;
    const close = (message = 'This channel has closed.') => this.#close(message);
    this.channel = new LiveChannel(config, protocol, deps.game, close);
  }

  get admission(): ChannelAdmission | undefined {
    return this.#open?.admission;
  }

  start(temporary: boolean, handed?: HandedChannel): Promise<void> {
    return (this.#starting ??= this.#start(temporary, handed));
  }

  /** Gives out no more seats. Those who ask wait until `replaced`, and are then passed on to the next owner. */
  holdJoins(replaced: Promise<void>): void {
    if (!this.#open) return;
    this.#isPassingOn = this.#open.admission.isClosing = true;
    this.#deps.admission.redirect(this.#open.lease, replaced);
  }

  /** Frees the port for the next owner. The sessions go on. */
  vacate(): void {
    this.port?.listener.stopListening();
    if (this.#open) this.#deps.admission.close(this.#open.lease);
  }

  /** Starts giving out seats. */
  admit(lease: ChannelLease): ChannelAdmission {
    const finish = (drain: Drain) => this.#finishDrain(drain);
    const countdown = new DrainCountdown(this.#drains(), (notice) => this.notifyAll(notice), finish);
    const admission = this.#deps.admission.open(lease, this.channel);
    this.#open = { lease, countdown, admission };
    return admission;
  }

  /** Applies a change to the channel's row, such as a new size, a drain or a new owner. */
  refresh(): void {
    if (!this.#open || this.#stopping || this.#isPassingOn) return;
    const { lease, admission, countdown } = this.#open;
    if (lease.isLost()) {
      this.#deps.game.log.error({ channel: lease.id }, 'Another process has taken or removed this channel');
      return void this.stop('unavailable', 'This channel has moved to another server.');
    }
    admission.refresh();
    countdown.follow(this.#drains());
  }

  notifyAll(notice: Notice): void {
    for (const session of this.channel.sessions.values()) session.notify(notice);
  }

  /** For a session that has entered on a ticket from before a drain. It is warned, or moved on if the drain is over. */
  applyDrains(session: Session): void {
    const pass = this.admission?.seats.find(session.ticket);
    const drain = pass && this.#drainedTransfers.get(pass);
    const live = drain && this.channel.sessions.get(session.id);
    if (live && !this.admission?.isOpen)
      return void moveDrained([live], drain, this.#deps.directory, pass.applicant.from);
    if (!this.#open?.countdown.isDraining) return;
    for (const { seconds_left: seconds, message } of this.countdowns.slice(0, 1))
      session.notify({ type: 'drain', seconds, message });
  }

  /** Ends every session, ticket and place in the queue. */
  endAll(reason: CloseReason, message: string): void {
    this.channel.isEmptying = true;
    this.#open?.admission.seats.endAll(reason, message);
    this.channel.isEmptying = false;
  }

  get queueSize(): number {
    return this.#open?.admission.seats.queue.size ?? 0;
  }

  get countdowns(): DrainCountdown['countdowns'] {
    return this.#open?.countdown.countdowns ?? [];
  }

  stop(reason: CloseReason, message: string): Promise<void> {
    return (this.#stopping ??= this.#stop(reason, message).finally(this.#onStopped));
  }

  /** A transferred client that has dropped gets its ticket by resuming, so the port stays open after the sessions. */
  async #close(message: string): Promise<void> {
    if (this.#open && !this.#stopping) {
      this.#open.admission.isClosing = true;
      this.endAll('unavailable', message);
      for (const session of this.channel.ended.sessions()) await this.#awaitArrival(session);
    }
    return this.stop('unavailable', message);
  }

  async #awaitArrival({ ticket, activeTransfer }: LiveSession): Promise<void> {
    while (!this.#stopping && this.channel.ended.get(ticket) && (await activeTransfer?.isPending()))
      await sleep(POLL_MS);
  }

  async #start(temporary: boolean, handed?: HandedChannel): Promise<void> {
    const { config, directory, ports } = this.#deps;
    const { id, bind, port } = this.#config;
    checkPort(`Channel "${id}"`, this.#config, config);
    this.port = new TcpPort(this.#config, this.channel.protocol.out, ports);
    const bound = await this.port.listener.listen(
      `Channel "${id}"`,
      bind?.host ?? config.listen.host,
      bind?.port ?? port,
    );
    this.channel.port = port || bound;
    const declaration = { ...this.#config, port: this.channel.port, takenFrom: handed?.owner };
    const admission = this.admit(await directory.claim(declaration, temporary));
    if (handed) admission.takeHandedPasses(handed.passes);
    this.port.target = {
      attach: ({ ticket, received }, socket) => admission.attach(ticket, connectionOver(socket), received),
      attachWithoutTicket: (client, connection) => admission.attachWithoutTicket(client, connection),
    };
  }

  async #stop(reason: CloseReason, message: string): Promise<void> {
    if (this.#starting) await Promise.allSettled([this.#starting]);
    const { lease, countdown } = this.#open ?? {};
    // Release the lease first, so that a join that is under way cannot take a seat once the channel is empty.
    const released = lease?.release();
    this.endAll(reason, message);
    countdown?.follow([]);
    if (lease) this.#deps.admission.close(lease);
    await Promise.all([released, this.port?.listener.close()]);
  }

  #finishDrain(drain: Drain): void {
    const movesPlayers = (drain.to ?? drain.to_host) !== undefined;
    this.admission?.seats.emptyQueue();
    this.channel.isEmptying = true;
    for (const pass of this.admission?.seats.passes ?? []) {
      const isInside = pass.state === 'seated' || pass.state === 'held';
      // Its client may have given up its old seat already, and would be left in no channel.
      if (!isInside && pass.isTransfer) this.#drainedTransfers.set(pass, drain);
      else if (!isInside || !movesPlayers) pass.end('drained', drain.message);
    }
    this.channel.isEmptying = false;
    if (movesPlayers) void moveDrained([...this.channel.sessions.values()], drain, this.#deps.directory);
  }

  #drains(): Drain[] {
    const { directory } = this.#deps;
    const rows = [directory.channel(this.#config.id), directory.host(this.#config.host)];
    return rows.flatMap((row) => (row?.is_offline && row.drain) || []);
  }
}
