import type { InputSteps } from '../packets/index.js';

/** Time in which no steps had arrived is made up for later: up to this much, by about this share of each tick. */
const MOST_OWED_MS = 400;
const CATCH_UP_SHARE = 0.3;
/** A client sends its steps in batches that are about this far apart, or further if it draws few frames. */
const BATCH_MS = 50;
const LONGEST_BATCH_MS = 250;
/** After a stall of the server, the steps of this much time are still taken. */
const LONGEST_STALL_MS = 1000;

/** Steps in a row with the same input. */
interface Run {
  step: (entity: object) => void;
  stepMs: number;
  count: number;
  /** The client's number for the last of them. */
  last: number;
}

/**
 * The steps that an owner has sent for one entity. They are taken by the server's clock, so they come out evenly however
 * they arrive, and never faster than time passes.
 */
export class Steering {
  /** The number of the last step that was taken or dropped, and of the last that the client has been told of. */
  taken = 0;
  told = 0;
  readonly #runs: Run[] = [];
  #waitingMs = 0;
  /** How far the taken steps reach on the server's clock. */
  #clock = NaN;
  #state: 'resting' | 'starting' | 'moving' = 'resting';
  #owedMs = 0;
  #cushionMs = 0;

  add({ count, last, wait }: InputSteps<unknown>, stepMs: number, step: Run['step'], now: number): void {
    if (count === 0) return;
    if (this.#state === 'resting') {
      this.#owedMs = Math.min(this.#owedMs + (now + wait - this.#clock || 0), MOST_OWED_MS);
      this.#clock = now + wait;
      this.#state = 'starting';
    }
    this.#cushionMs = wait;
    this.#runs.push({ step, stepMs, count, last });
    this.#waitingMs += count * stepMs;
    // Steps that could never be made up for would leave the player late for good. The client is corrected instead.
    const dueMs = Math.min(Math.max(now - this.#clock, 0), LONGEST_STALL_MS);
    const aheadMs = wait + Math.min(count * stepMs, LONGEST_BATCH_MS) + 2 * BATCH_MS + stepMs;
    while (this.#waitingMs > dueMs + this.#owedMs + aheadMs) this.#takeNext();
  }

  /** Takes the steps that are due. */
  advance(entity: object, now: number, elapsed: number): void {
    const stepMs = this.#runs[0]?.stepMs;
    if (stepMs === undefined) return void (this.#state = this.#clock <= now ? 'resting' : this.#state);
    if (now < this.#clock) return;
    // Lined up with the ticks, so that one which is a little late takes no more steps than the others.
    if (this.#state === 'starting') this.#clock += (now - this.#clock) % stepMs;
    if (this.#waitingMs > now - this.#clock + this.#cushionMs + 2 * BATCH_MS) {
      const steps = Math.min(Math.floor(this.#owedMs / stepMs), Math.ceil((elapsed * CATCH_UP_SHARE) / stepMs));
      this.#owedMs -= steps * stepMs;
      this.#clock -= steps * stepMs;
    }
    for (let run; (run = this.#runs[0]) && this.#clock + run.stepMs / 2 <= now; this.#clock += run.stepMs) {
      this.#takeNext();
      run.step(entity);
    }
    this.#state = this.#clock + stepMs / 2 <= now && this.#runs.length === 0 ? 'resting' : 'moving';
  }

  /** Takes the waiting steps on a copy, as far as the client could honestly have come. */
  foresee(copy: object): void {
    let leftMs = this.#cushionMs + 3 * BATCH_MS;
    for (const { step, stepMs, count } of this.#runs)
      for (let done = 0; done < count && (leftMs -= stepMs) >= 0; done++) step(copy);
  }

  #takeNext(): void {
    const [run] = this.#runs;
    if (!run) return void (this.#waitingMs = 0);
    this.#waitingMs -= run.stepMs;
    this.taken = Math.max(run.last - --run.count, 0);
    if (run.count === 0) this.#runs.shift();
  }
}
