import type { Drain } from '../directory/index.js';
import type { Notice } from '../wire/index.js';

/** Those inside are warned at the start, and again with this many seconds left. */
const REMINDERS = [600, 300, 60, 30, 10];

/** Counts down a channel's drain. It starts when this process sees the drain, so no two clocks need agree. */
export class DrainCountdown {
  readonly #notify: (notice: Notice) => void;
  readonly #finish: (drain: Drain) => void;
  /** A drain runs once, however often its row is seen. */
  readonly #seen = new Set<string>();
  readonly #running = new Map<string, { timers: NodeJS.Timeout[]; endsAt: number; message: string }>();

  constructor(past: Drain[], notify: (notice: Notice) => void, finish: (drain: Drain) => void) {
    for (const { id } of past) this.#seen.add(id);
    this.#notify = notify;
    this.#finish = finish;
  }

  /** Takes the drains that now apply: the channel's and its host's. */
  follow(drains: Drain[]): void {
    const [before] = this.countdowns;
    for (const id of this.#running.keys()) if (!drains.some((drain) => drain.id === id)) this.#stop(id);
    for (const drain of drains) if (!this.#seen.has(drain.id)) this.#start(drain);
    const [first] = this.countdowns;
    if (first?.id === before?.id) return;
    const drain = drains.find(({ id }) => id === first?.id);
    if (!first || !drain) return this.#notify({ type: 'drain_cancelled' });
    this.#notify({ type: 'drain', seconds: Math.min(drain.seconds, first.seconds_left), message: drain.message });
  }

  get isDraining(): boolean {
    return this.#running.size > 0;
  }

  /** The drains that are counting down. Those inside hear only of the first, which ends soonest. */
  get countdowns(): { id: string; seconds_left: number; message: string }[] {
    const now = performance.now();
    return [...this.#running]
      .sort(([, a], [, b]) => a.endsAt - b.endsAt)
      .map(([id, { endsAt, message }]) => ({
        id,
        message,
        seconds_left: Math.max(0, Math.ceil((endsAt - now) / 1000)),
      }));
  }

  #start(drain: Drain): void {
    const { id, seconds, message } = drain;
    const warn = (left: number) =>
      this.countdowns[0]?.id === id && this.#notify({ type: 'drain', seconds: left, message });
    const reminders = REMINDERS.filter((left) => left < seconds).map((left) =>
      setTimeout(warn, (seconds - left) * 1000, left),
    );
    const deadline = setTimeout(() => {
      this.#stop(id);
      this.#finish(drain);
    }, seconds * 1000);
    this.#seen.add(id);
    this.#running.set(id, { timers: [...reminders, deadline], endsAt: performance.now() + seconds * 1000, message });
  }

  #stop(id: string): void {
    this.#running.get(id)?.timers.forEach(clearTimeout);
    this.#running.delete(id);
  }
}
