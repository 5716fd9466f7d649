import { Budget } from '../net/index.js';
import type { Session } from './game.js';

const FRAMES_A_SECOND = 500;
const BYTES_A_SECOND = 256 * 1024;
/** How much of that rate may wait to be read. */
const WAITING_SECONDS = 4;

export interface TracedFrame {
  /** Counts every frame from 1, so a gap shows how many were skipped. */
  number: number;
  direction: 'in' | 'out';
  /** Milliseconds since the trace began. */
  at: number;
  base64: string;
}

/** The frames of one session that wait to be read. Those past its rate or its room are skipped, and only counted. */
export class Trace {
  readonly stop: () => void;
  readonly #session: Session;
  readonly #began = performance.now();
  readonly #frameBudget = new Budget(FRAMES_A_SECOND, FRAMES_A_SECOND);
  readonly #byteBudget = new Budget(BYTES_A_SECOND, BYTES_A_SECOND);
  #waiting: TracedFrame[] = [];
  #waitingBytes = 0;
  #seen = 0;
  #skipsUntil = 0;

  constructor(session: Session) {
    this.#session = session;
    this.stop = session.trace((direction, frame) => this.#add(direction, frame));
  }

  /** Forgets the frames up to `after`, and gives the rest. So an answer that gets lost can be asked for again. */
  read(after: number): { frames: TracedFrame[]; seen: number; ended: boolean } {
    this.#waiting = this.#waiting.filter(({ number }) => number > after);
    this.#waitingBytes = this.#waiting.reduce((sum, { base64 }) => sum + Buffer.byteLength(base64, 'base64'), 0);
    return { frames: [...this.#waiting], seen: this.#seen, ended: this.#session.hasEnded };
  }

  #add(direction: TracedFrame['direction'], frame: Uint8Array): void {
    const number = ++this.#seen;
    const isFull =
      this.#waiting.length >= FRAMES_A_SECOND * WAITING_SECONDS ||
      this.#waitingBytes >= BYTES_A_SECOND * WAITING_SECONDS;
    if (isFull) return;
    const now = performance.now();
    if (now < this.#skipsUntil) return;
    this.#skipsUntil = now + Math.max(this.#frameBudget.spend(1, now), this.#byteBudget.spend(frame.length, now));
    this.#waitingBytes += frame.length;
    this.#waiting.push({
      number,
      direction,
      at: Math.round(now - this.#began),
      base64: Buffer.from(frame).toString('base64'),
    });
  }
}
