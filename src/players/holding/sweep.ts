const TICK_MS = 20;
/** After this long, sockets and the store get their turn. */
const STRETCH_MS = 0.5;
/** A round is this share of the period, which leaves the rest for the write. */
const ROUND_SHARE = 0.85;
/** After standing still this long, a process may have been taken for dead. */
export const PAUSE_MS = 1500;

/** Visits each member once a period, a few at a time, so that the event loop is never held for long. */
export class Sweep<Member> {
  readonly #slices: Set<Member>[];
  readonly #homes = new Map<Member, Set<Member>>();
  readonly #due = new Set<Member>();
  readonly #visit: (member: Member) => void;
  readonly #onTick: (hasPaused: boolean) => void;
  #added = 0;
  #timer?: NodeJS.Timeout;
  #lastTick = 0;
  #isWorking = false;

  constructor(seconds: number, visit: (member: Member) => void, onTick: (hasPaused: boolean) => void) {
    this.#slices = Array.from({ length: Math.floor((seconds * 1000 * ROUND_SHARE) / TICK_MS) }, () => new Set());
    this.#visit = visit;
    this.#onTick = onTick;
  }

  add(member: Member): void {
    const slice = this.#slices[this.#added++ % this.#slices.length];
    if (slice) this.#homes.set(member, slice.add(member));
    if (this.#timer) return;
    this.#lastTick = tickNow();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  delete(member: Member): void {
    this.#homes.get(member)?.delete(member);
    this.#homes.delete(member);
    this.#due.delete(member);
    if (this.#homes.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Visits everyone from the next tick on, however long the period is. */
  hurry(): void {
    for (const member of this.#homes.keys()) this.#due.add(member);
  }

  /** It goes by the clock, so late ticks do not stretch a round. */
  #tick(): void {
    const [last, now] = [this.#lastTick, tickNow()];
    this.#lastTick = now;
    this.#onTick((now - last) * TICK_MS > PAUSE_MS);
    for (let tick = Math.max(last, now - this.#slices.length) + 1; tick <= now; tick++)
      for (const member of this.#slices[tick % this.#slices.length] ?? []) this.#due.add(member);
    if (!this.#isWorking) this.#work();
  }

  readonly #work = (): void => {
    const end = performance.now() + STRETCH_MS;
    for (const member of this.#due) {
      this.#due.delete(member);
      this.#visit(member);
      if (performance.now() > end) break;
    }
    this.#isWorking = this.#due.size > 0;
    if (this.#isWorking) setImmediate(this.#work);
  };
}

const tickNow = () => Math.floor(performance.now() / TICK_MS);
