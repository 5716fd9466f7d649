import { RealmgateError } from '../wire/index.js';
import type { Link } from './link.js';
import type { Settings } from './options.js';
import { Outgoing } from './outgoing.js';

/**
 * A ping follows each stretch of this size. Their echoes free the buffer, and show that the link is alive while the
 * server works through a burst at the pace that it allows.
 */
const STRETCH_BYTES = 8 * 1024;

/** Batches a session's frames onto whichever link it has, and learns from pings what has arrived. */
export class Sender {
  /** The last ping's round trip, in milliseconds. */
  latency: number | undefined;
  readonly #settings: Settings;
  readonly #stream = new Outgoing();
  /** Pings that have not come back, oldest first. */
  readonly #pings: { offset: number; sentAt?: number; done?: (hasArrived: boolean) => void }[] = [];
  #stretchStart = 0;
  #link?: Link;
  #isScheduled = false;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get buffered(): number {
    return this.#stream.unconfirmedBytes;
  }

  get unconfirmedFrames(): number {
    return this.#stream.unconfirmedFrames;
  }

  get isPinging(): boolean {
    return this.#pings.length > 0;
  }

  send(frame: Uint8Array): void {
    const { bufferBytes, protocol } = this.#settings;
    const stream = this.#stream;
    if (stream.unconfirmedBytes + frame.length > bufferBytes) {
      // Without a ping under way, nothing would ever make room.
      if (!protocol.ping) this.#assumeArrival();
      else if (!this.isPinging) this.ping();
      const message = `${stream.unconfirmedBytes} bytes wait for the server, and ${frame.length} more would pass bufferBytes.`;
      if (stream.unconfirmedBytes + frame.length > bufferBytes) throw new RealmgateError('limit', message);
    }
    stream.add(frame, true);
    if (stream.total - this.#stretchStart >= Math.min(STRETCH_BYTES, bufferBytes / 4)) return this.ping();
    if (!this.#isScheduled) queueMicrotask(this.#flush);
    this.#isScheduled = true;
  }

  /** Writes what waits, with a ping behind it. `done` hears whether all of that has arrived. */
  ping(done?: (hasArrived: boolean) => void): void {
    const { ping } = this.#settings.protocol;
    const stream = this.#stream;
    if (ping) {
      stream.add(ping, false);
      this.#pings.push({ offset: stream.total, sentAt: this.#link && performance.now(), done });
    }
    this.#stretchStart = stream.total;
    this.#flush();
    if (!ping) done?.(this.#link !== undefined);
  }

  sayGoodbye(): void {
    const { goodbye } = this.#settings.protocol;
    if (goodbye) this.#stream.add(goodbye, false);
    this.#flush();
  }

  echoed(): void {
    const ping = this.#pings.shift();
    if (!ping) return;
    if (ping.sentAt !== undefined) this.latency = performance.now() - ping.sentAt;
    this.#stream.confirm(ping.offset);
    ping.done?.(true);
  }

  /** Carries on from the byte that the server needs next, if that is still here. */
  attach(link: Link): boolean {
    this.#stream.seal();
    const rest = this.#stream.since(link.welcome.received ?? 0);
    if (!rest) return false;
    this.#link = link;
    for (const bytes of rest) link.write(bytes);
    return true;
  }

  detach(): void {
    this.#link = undefined;
    for (const ping of this.#pings) ping.sentAt = undefined;
  }

  stop(): void {
    this.detach();
    for (const ping of this.#pings.splice(0)) ping.done?.(false);
  }

  /** With no pings there is no telling, so half of the buffer keeps the newest bytes. A resume that needs more fails. */
  #assumeArrival(): void {
    if (!this.#link) return;
    this.#flush();
    this.#stream.confirm(Math.floor(this.#stream.total - this.#link.backlog - this.#settings.bufferBytes / 2));
  }

  readonly #flush = (): void => {
    this.#isScheduled = false;
    const bytes = this.#stream.seal();
    if (bytes) this.#link?.write(bytes);
  };
}
