import { FrameCutter, RECEIPT_BYTES } from '../packets/index.js';
import { messageOf, type CloseReason, type Notice } from '../wire/index.js';
import { backoff, sleep } from './backoff.js';
import { requestSeat } from './request-seat.js';
import type { EntityCopies } from './entities.js';
import type { Ending, Seat } from './events.js';
import type { ClientHandlers } from './handlers.js';
import type { Inbound, ClientConnection } from './connection.js';
import type { ClientSettings } from './options.js';
import { Refused } from './refused.js';
import type { Sender } from './sender.js';
import { StallWatch } from './stall-watch.js';

const LARGEST_FRAME = 16 * 1024 * 1024;
/** Silence is counted in heartbeats, not by the clock, so that a frozen page does not take its connection for dead. */
const HEARTBEATS_PER_TIMEOUT = 4;
/** A receipt waits this long, so that a fast stream causes few of them. */
const RECEIPT_DELAY_MS = 100;

/** What a session needs from its client, and what it reports to it. */
export interface SessionDeps {
  readonly settings: ClientSettings;
  readonly handlers: ClientHandlers;
  readonly entities: EntityCopies;
  /** It has lost its connection, or has one again. */
  changed(): void;
  notice(notice: Notice): void;
  ended(ending: Ending): void;
}

/** The client's side of a session: an unbroken stream each way, which is resumed when its connection drops. */
export class ClientSession {
  readonly seat: Seat;
  readonly sender: Sender;
  readonly #deps: SessionDeps;
  readonly #firstConnection: ClientConnection;
  readonly #isResumable: boolean;
  readonly #cutter: FrameCutter;
  readonly #lifetime = new AbortController();
  readonly #stalls = new StallWatch((isStalled) => this.#deps.handlers.emit('stalled', isStalled));
  #connection?: ClientConnection;
  #received = 0;
  /** How many bytes the last receipt named. */
  #receipted: number | undefined;
  #receiptTimer?: ReturnType<typeof setTimeout>;
  #silentHeartbeats = 0;
  #heartbeat?: ReturnType<typeof setInterval>;
  #leaving?: { reason: 'left' | 'transferred'; ended: Promise<void> };
  #hasTransfer = false;
  #hasEnded = false;

  constructor(deps: SessionDeps, seat: Seat, sender: Sender, connection: ClientConnection, isResumable: boolean) {
    this.#deps = deps;
    this.seat = seat;
    this.sender = sender;
    this.#firstConnection = this.#connection = connection;
    this.#isResumable = isResumable;
    this.#cutter = new FrameCutter(deps.settings.protocol.framing, LARGEST_FRAME);
    sender.attach(connection);
    // Reading starts in a later turn, so that handlers added right after `await join()` miss nothing.
    setTimeout(() => this.#listen(connection));
  }

  get isResuming(): boolean {
    return !this.#connection;
  }

  get isLeaving(): boolean {
    return this.#leaving !== undefined;
  }

  /**
   * Ends once the server has all that was sent, or after the timeout. In a transfer it waits for the server's `closed`,
   * which follows the answers to what was sent.
   */
  leave(reason: 'left' | 'transferred' = 'left'): Promise<void> {
    if (this.#hasEnded) return Promise.resolve();
    if (this.#leaving) return this.#leaving.ended;
    const { protocol, timeoutSeconds } = this.#deps.settings;
    const timer = setTimeout(() => this.#end(reason, '', true), timeoutSeconds * 1000);
    const ended = new Promise<void>((resolve) => {
      this.#lifetime.signal.addEventListener('abort', () => resolve(clearTimeout(timer)));
    });
    this.#leaving = { reason, ended };
    this.sender.ping(() => protocol.ping && reason === 'left' && this.#end(reason));
    // The goodbye does not wait for the echo, since a page that is closing has no later chance to send it.
    this.sender.sendOwn(protocol.goodbye);
    if (!protocol.ping && this.#connection) this.#end(reason);
    return ended;
  }

  #listen(connection: ClientConnection): void {
    if (connection !== this.#connection) return;
    const { protocol, timeoutSeconds } = this.#deps.settings;
    this.#silentHeartbeats = 0;
    if (protocol.ping)
      this.#heartbeat ??= setInterval(() => this.#onHeartbeat(), (timeoutSeconds * 1000) / HEARTBEATS_PER_TIMEOUT);
    this.#watchForStalls();
    connection.inbound.read((item) => connection === this.#connection && this.#receive(item));
  }

  #receive(item: Inbound): void {
    this.#silentHeartbeats = 0;
    if (item === 'dropped') return void this.#resume();
    this.#stalls.set(false);
    if (!(item instanceof Uint8Array)) return this.#notice(item);
    this.#received += item.length;
    if (this.#received - (this.#receipted ?? 0) >= RECEIPT_BYTES) this.#sendReceiptSoon();
    try {
      this.#cutter.push(item, this.#onFrame);
    } catch (error) {
      this.#end('protocol', `The server sent what this client cannot read. ${messageOf(error)}`);
    }
  }

  readonly #onFrame = (frame: Uint8Array): void => {
    if (this.#hasEnded) return;
    const { handlers, settings } = this.#deps;
    const control = settings.protocol.signal?.(frame);
    if (!control) handlers.dispatch(frame);
    else if (control.type === 'entities') this.#receiveEntities(frame);
    else if (control.type === 'answer') this.sender.calls.settle(frame);
    else if (control.type === 'echo') this.sender.echoed();
    else if (control.type === 'left') handlers.emit('left', control.session);
    else this.#notice(control.notice);
  };

  #receiveEntities(frame: Uint8Array): void {
    // From the first receipt on, the server knows when this client is behind, and holds its updates back.
    if (this.#receipted === undefined) this.#sendReceiptSoon();
    this.#deps.entities.receive(frame);
  }

  #sendReceiptSoon(): void {
    if (!this.#isResumable || this.#receiptTimer !== undefined) return;
    this.#receiptTimer = setTimeout(() => {
      this.#receiptTimer = undefined;
      this.#receipted = this.#received;
      if (!this.#leaving) this.sender.sendOwn(this.#deps.settings.protocol.receipt?.(this.#received));
    }, RECEIPT_DELAY_MS);
  }

  #notice(notice: Notice): void {
    // A resume may repeat it.
    if (notice.type === 'transfer' && this.#hasTransfer) return;
    this.#hasTransfer ||= notice.type === 'transfer';
    this.#deps.notice(notice);
    if (notice.type === 'closed') this.#end(notice.reason, notice.message);
  }

  /** Only for a game that listens, since it costs a timer and more pings. */
  #watchForStalls(): void {
    const { handlers, settings } = this.#deps;
    if (settings.protocol.ping && handlers.has('stalled'))
      this.#stalls.start(() => this.sender.isPinging || this.sender.ping());
  }

  #onHeartbeat(): void {
    if (!this.#connection) return;
    this.#watchForStalls();
    const { timeoutSeconds, retrySeconds } = this.#deps.settings;
    // A session that cannot resume has no second chance, so it also waits for as long as a resume would take.
    const timeouts = this.#isResumable ? 1 : 1 + retrySeconds / timeoutSeconds;
    if (++this.#silentHeartbeats > HEARTBEATS_PER_TIMEOUT * timeouts) void this.#resume();
    else if (!this.sender.isPinging) this.sender.ping();
  }

  async #resume(): Promise<void> {
    if (!this.#isResumable) return this.#end('dropped', 'The connection was lost.', true);
    const { settings, handlers } = this.#deps;
    const { welcome, address } = this.#firstConnection;
    const { signal } = this.#lifetime;
    this.#connection?.destroy();
    this.#connection = undefined;
    this.sender.detach();
    this.#deps.changed();
    this.#stalls.set(true);
    try {
      await sleep(backoff(0), signal);
      const request = { channel: welcome.channel, ticket: welcome.ticket, received: this.#received };
      const connection = await requestSeat(settings, { request, address, signal, emit: handlers.emit });
      if (!('welcome' in connection)) throw new Error('The channel is no longer there.');
      if (signal.aborted) return connection.end();
      this.#connection = connection;
      if (!this.sender.attach(connection)) throw new Error('Too much was missed to resume.');
      if (this.#leaving && !settings.protocol.ping) return this.#end('left');
      this.#deps.changed();
      this.#stalls.set(false);
      this.#listen(connection);
    } catch (error) {
      if (error instanceof Refused && error.reason === 'banned') return this.#end('banned', error.message);
      const isOver = error instanceof Refused && error.reason === 'ticket';
      const cause = isOver ? 'The server no longer holds the session.' : messageOf(error);
      const closed = error instanceof Refused ? error.closed : undefined;
      if (closed) this.#notice({ type: 'closed', ...closed });
      else this.#end('dropped', `The connection was lost. ${cause}`);
    }
  }

  #end(reason: CloseReason, message = '', isConnectionDead = false): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearInterval(this.#heartbeat);
    clearTimeout(this.#receiptTimer);
    if (isConnectionDead) this.#connection?.destroy();
    else this.#connection?.end();
    this.#connection = undefined;
    this.sender.stop();
    this.#stalls.stop();
    this.#deps.entities.clear();
    const own = this.#leaving?.reason ?? reason;
    const ending = { reason: own, message: own === reason ? message : '' };
    this.#deps.ended({ ...ending, unconfirmed: this.sender.unconfirmedFrames });
    this.#lifetime.abort();
  }
}
