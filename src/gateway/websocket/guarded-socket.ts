import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { Budget } from '../../net/index.js';
import { floodLimitOf, type GatewayLimits } from '../settings.js';

/** What a message costs beyond its bytes, so that a flood of empty ones is slowed down too. */
const MESSAGE_COST = 256;
/** A ping is answered with a system call of its own, and no client needs many. */
const PINGS_PER_SECOND = 50;
/** A peer is pinged after one silent check, and cut off after this many. */
const CHECKS_PER_TIMEOUT = 3;
/** Some engines discard unread messages when the socket closes, so the close follows them by a moment. */
const LINGER_MS = 200;
/** How long a peer then has to answer the close. */
const CLOSE_MS = 2000;

/** A WebSocket that is slowed down if it floods, cut off if it goes silent, and closed in bounded time. */
export class GuardedSocket {
  readonly ws: WebSocket;
  /** The TCP or TLS socket under it. */
  readonly raw: Socket;
  readonly #budget: Budget;
  readonly #pingCost: number;
  /** What the current read has cost beyond its bytes. */
  #extraCost = 0;
  #silentChecks = 0;
  #isHeld = false;
  #pause?: { timer: NodeJS.Timeout; until: number };
  #closeTimer?: NodeJS.Timeout;

  constructor(ws: WebSocket, raw: Socket, limits: GatewayLimits) {
    this.ws = ws;
    this.raw = raw;
    const perSecond = floodLimitOf(limits) + MESSAGE_COST * limits.frames_per_second;
    this.#budget = new Budget(perSecond, perSecond);
    this.#pingCost = perSecond / PINGS_PER_SECOND;
    const countMessage = () => (this.#extraCost += MESSAGE_COST);
    ws.on('message', countMessage).on('pong', countMessage);
    ws.on('ping', () => this.countPing());
    // After an error, such as a malformed frame, `ws` has sent its close and only waits for the peer's.
    ws.on('error', () => this.close());
    // This follows the listener of `ws`, so the read's messages have been counted.
    raw.on('data', (chunk: Buffer) => this.#charge(chunk.length));
    const checks = setInterval(() => this.#check(), (limits.dead_peer_seconds * 1000) / CHECKS_PER_TIMEOUT).unref();
    ws.on('close', () => [checks, this.#pause?.timer, this.#closeTimer].forEach(clearTimeout));
  }

  get isOpen(): boolean {
    return this.ws.readyState === this.ws.OPEN && !this.#closeTimer;
  }

  countPing(): void {
    this.#extraCost += this.#pingCost;
  }

  /** Reads nothing more until `release`. The messages of the current read still come. */
  hold(): void {
    this.#isHeld = true;
    this.ws.pause();
  }

  release(): void {
    this.#isHeld = false;
    if (!this.#pause) this.ws.resume();
  }

  /** Each message of one read may ask for a pause, and the one that ends last counts. */
  pause(milliseconds: number): void {
    const until = performance.now() + milliseconds;
    if (this.#pause && this.#pause.until >= until) return;
    clearTimeout(this.#pause?.timer);
    const timer = setTimeout(() => {
      this.#pause = undefined;
      if (!this.#isHeld) this.ws.resume();
    }, milliseconds).unref();
    this.#pause = { timer, until };
    this.ws.pause();
  }

  /** Only the first call counts. */
  close(code = 1000, reason = ''): void {
    if (this.ws.readyState === this.ws.CLOSED) return;
    this.#closeTimer ??= setTimeout(() => {
      this.ws.close(code, reason);
      this.release();
      this.#closeTimer = setTimeout(() => this.ws.terminate(), CLOSE_MS).unref();
    }, LINGER_MS).unref();
  }

  #charge(bytes: number): void {
    const debt = this.#budget.spend(bytes + this.#extraCost, performance.now());
    this.#extraCost = this.#silentChecks = 0;
    if (debt > 0) this.pause(debt);
  }

  /** Pings reach through a proxy, which TCP's own probes would not. */
  #check(): void {
    // The peer's answers are not read during a pause.
    if (this.ws.isPaused) this.#silentChecks = 0;
    else if (this.#silentChecks === CHECKS_PER_TIMEOUT) this.ws.terminate();
    else if (this.#silentChecks++ > 0) this.ws.ping();
  }
}
