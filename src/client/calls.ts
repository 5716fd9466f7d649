import { callFrame, decodeDecline, numberCall, type Call } from '../packets/index.js';
import { Declined, messageOf } from '../wire/index.js';

/** `setTimeout` takes a longer delay for none at all. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The last argument of `client.call`. */
export interface CallOptions {
  /** How long to wait for the answer, not counting time spent joining or resuming. Twice `timeoutSeconds` by default. */
  seconds?: number;
}

/** What follows the call in `client.call`. A request that has no fields may be left out. */
export type CallArguments<In> = undefined extends In
  ? [request?: In, options?: CallOptions]
  : [request: In, options?: CallOptions];

interface PendingCall {
  call: Call;
  seconds: number;
  /** On the clock of `PendingCalls`. */
  deadline: number;
  resolve: (reply: unknown) => void;
  reject: (declined: Declined) => void;
}

/** One session's calls that wait for an answer. Their clock runs only while the session has a connection. */
export class PendingCalls {
  readonly #byId = new Map<number, PendingCall>();
  #lastId = 0;
  /** The clock's reading when it last stopped, and while it runs, the time when it started. */
  #elapsed = 0;
  #startedAt?: number;
  #hasHadConnection = false;
  /** One timer serves all calls. It is set for the earliest deadline, and is left alone when that call is answered. */
  #timer?: ReturnType<typeof setTimeout>;
  #timerDeadline = Infinity;

  /** Numbers a request, hands it to `send`, and waits for its answer. It throws if `send` does. */
  add(call: Call, request: Uint8Array, seconds: number, send: (frame: Uint8Array) => void): Promise<unknown> {
    const id = (this.#lastId = (this.#lastId + 1) >>> 0);
    send(numberCall(request, id));
    const deadline = this.#now() + seconds * 1000;
    this.#wakeBy(deadline);
    return new Promise((resolve, reject) => this.#byId.set(id, { call, seconds, deadline, resolve, reject }));
  }

  /** Takes an answer. One that comes after its call has timed out is dropped. */
  settle(frame: Uint8Array): void {
    if (!callFrame.hasHeader(frame)) return;
    const id = callFrame.id(frame);
    const pending = this.#byId.get(id);
    if (!pending) return;
    this.#byId.delete(id);
    try {
      if (!callFrame.isDecline(frame)) return pending.resolve(pending.call.reply.decode(frame));
      const { code, message } = decodeDecline(frame);
      pending.reject(new Declined(code, message));
    } catch (cause) {
      pending.reject(new Declined('internal', `The server's answer cannot be read. ${messageOf(cause)}`, { cause }));
    }
  }

  startClock(): void {
    this.#hasHadConnection = true;
    this.#startedAt ??= performance.now();
    this.#expire();
  }

  stopClock(): void {
    this.#elapsed = this.#now();
    this.#startedAt = undefined;
    this.#clearTimer();
  }

  /** The session has ended, or never began. */
  rejectAll(): void {
    for (const { call, reject } of this.#byId.values()) {
      if (this.#hasHadConnection)
        reject(new Declined('dropped', `The session ended before ${call.name} was answered.`));
      else reject(new Declined('unavailable', `${call.name} was not sent, since the client got no seat.`));
    }
    this.#byId.clear();
  }

  #now(): number {
    return this.#elapsed + (this.#startedAt === undefined ? 0 : performance.now() - this.#startedAt);
  }

  #wakeBy(deadline: number): void {
    if (deadline >= this.#timerDeadline || this.#startedAt === undefined) return;
    this.#clearTimer();
    this.#timerDeadline = deadline;
    this.#timer = setTimeout(() => this.#expire(), Math.min(Math.max(0, deadline - this.#now()), LONGEST_TIMER_MS));
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timerDeadline = Infinity;
  }

  #expire(): void {
    this.#clearTimer();
    const now = this.#now();
    let earliest = Infinity;
    for (const [id, { call, seconds, deadline, reject }] of this.#byId) {
      if (deadline > now) earliest = Math.min(earliest, deadline);
      else if (this.#byId.delete(id)) reject(new Declined('timeout', `${call.name} had no answer in ${seconds} s.`));
    }
    this.#wakeBy(earliest);
  }
}
