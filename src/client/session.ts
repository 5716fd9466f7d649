import { FrameCutter } from '../packets/index.js';
import { messageOf, type CloseReason, type Notice } from '../wire/index.js';
import { backoff, sleep } from './backoff.js';
import { dial } from './dial.js';
import type { Ending, Seat } from './events.js';
import type { Handlers } from './handlers.js';
import type { Arrival, Link } from './link.js';
import type { Settings } from './options.js';
import { Refused } from './refused.js';
import type { Sender } from './sender.js';

const LARGEST_FRAME = 16 * 1024 * 1024;
/** Silence is counted in beats and not by the clock, so that a page that was frozen does not blame the link. */
const BEATS_PER_TIMEOUT = 4;

/** What a session tells its client. */
export interface Owner {
  readonly settings: Settings;
  readonly handlers: Handlers;
  /** It has lost its link, or has one again. */
  changed(): void;
  notice(notice: Notice): void;
  ended(ending: Ending): void;
}

/** One stay in a channel: an unbroken stream each way, over a series of links. */
export class Session {
  readonly seat: Seat;
  readonly sender: Sender;
  readonly #owner: Owner;
  readonly #first: Link;
  readonly #isResumable: boolean;
  readonly #cutter: FrameCutter;
  readonly #life = new AbortController();
  #link?: Link;
  #received = 0;
  #silentBeats = 0;
  #heartbeat?: ReturnType<typeof setInterval>;
  #leaving?: { reason: 'left' | 'transferred'; ended: Promise<void> };
  #hasTransfer = false;
  #hasEnded = false;

  constructor(owner: Owner, seat: Seat, sender: Sender, link: Link, isResumable: boolean) {
    this.#owner = owner;
    this.seat = seat;
    this.sender = sender;
    this.#first = this.#link = link;
    this.#isResumable = isResumable;
    this.#cutter = new FrameCutter(owner.settings.protocol.framing, LARGEST_FRAME);
    sender.attach(link);
    // Not at once, so that handlers added right after `await join()` miss nothing.
    setTimeout(() => this.#listen(link));
  }

  get isResuming(): boolean {
    return !this.#link;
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
    const { protocol, timeoutSeconds } = this.#owner.settings;
    const timer = setTimeout(() => this.#end(reason, '', true), timeoutSeconds * 1000);
    const ended = new Promise<void>((resolve) => {
      this.#life.signal.addEventListener('abort', () => resolve(clearTimeout(timer)));
    });
    this.#leaving = { reason, ended };
    this.sender.ping(() => protocol.ping && reason === 'left' && this.#end(reason));
    // Without waiting for the echo, since a page that is closing has no later chance.
    this.sender.sayGoodbye();
    if (!protocol.ping && this.#link) this.#end(reason);
    return ended;
  }

  #listen(link: Link): void {
    if (link !== this.#link) return;
    const { protocol, timeoutSeconds } = this.#owner.settings;
    this.#silentBeats = 0;
    if (protocol.ping) this.#heartbeat ??= setInterval(() => this.#beat(), (timeoutSeconds * 1000) / BEATS_PER_TIMEOUT);
    link.arrivals.read((arrival) => link === this.#link && this.#take(arrival));
  }

  #take(arrival: Arrival): void {
    this.#silentBeats = 0;
    if (arrival === 'dropped') return void this.#resume();
    if (!(arrival instanceof Uint8Array)) return this.#notice(arrival);
    this.#received += arrival.length;
    try {
      this.#cutter.push(arrival, this.#onFrame);
    } catch (error) {
      this.#end('protocol', `The server sent what this client cannot read. ${messageOf(error)}`);
    }
  }

  readonly #onFrame = (frame: Uint8Array): void => {
    if (this.#hasEnded) return;
    const { handlers, settings } = this.#owner;
    const signal = settings.protocol.signal?.(frame);
    if (!signal) handlers.dispatch(frame);
    else if (signal.type === 'echo') this.sender.echoed();
    else if (signal.type === 'left') handlers.emit('left', signal.session);
    else this.#notice(signal.notice);
  };

  #notice(notice: Notice): void {
    // A resume may repeat it.
    if (notice.type === 'transfer' && this.#hasTransfer) return;
    this.#hasTransfer ||= notice.type === 'transfer';
    this.#owner.notice(notice);
    if (notice.type === 'closed') this.#end(notice.reason, notice.message);
  }

  #beat(): void {
    if (!this.#link) return;
    const { timeoutSeconds, retrySeconds } = this.#owner.settings;
    // A session that cannot resume has only this link, so it also waits as long as another would try.
    const timeouts = this.#isResumable ? 1 : 1 + retrySeconds / timeoutSeconds;
    if (++this.#silentBeats > BEATS_PER_TIMEOUT * timeouts) void this.#resume();
    else if (!this.sender.isPinging) this.sender.ping();
  }

  async #resume(): Promise<void> {
    if (!this.#isResumable) return this.#end('dropped', 'The connection was lost.', true);
    const { settings, handlers } = this.#owner;
    const { welcome, address } = this.#first;
    const { signal } = this.#life;
    this.#link?.destroy();
    this.#link = undefined;
    this.sender.detach();
    this.#owner.changed();
    try {
      await sleep(backoff(0), signal);
      const request = { channel: welcome.channel, ticket: welcome.ticket, received: this.#received };
      const link = await dial(settings, { request, address, signal, emit: handlers.emit });
      if (!('welcome' in link)) throw new Error('The channel is no longer there.');
      if (signal.aborted) return link.end();
      this.#link = link;
      if (!this.sender.attach(link)) throw new Error('Too much was missed to resume.');
      if (this.#leaving && !settings.protocol.ping) return this.#end('left');
      this.#owner.changed();
      this.#listen(link);
    } catch (error) {
      if (error instanceof Refused && error.reason === 'banned') return this.#end('banned', error.message);
      const isOver = error instanceof Refused && error.reason === 'ticket';
      const cause = isOver ? 'The server no longer holds the session.' : messageOf(error);
      const closed = error instanceof Refused ? error.closed : undefined;
      if (closed) this.#notice({ type: 'closed', ...closed });
      else this.#end('dropped', `The connection was lost. ${cause}`);
    }
  }

  #end(reason: CloseReason, message = '', isLinkDead = false): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearInterval(this.#heartbeat);
    if (isLinkDead) this.#link?.destroy();
    else this.#link?.end();
    this.#link = undefined;
    this.sender.stop();
    const own = this.#leaving?.reason ?? reason;
    const ending = { reason: own, message: own === reason ? message : '' };
    this.#owner.ended({ ...ending, unconfirmed: this.sender.unconfirmedFrames });
    this.#life.abort();
  }
}
