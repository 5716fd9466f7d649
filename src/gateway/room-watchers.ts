import { setTimeout as sleep } from 'node:timers/promises';
import { Budget } from '../net/index.js';
import type { RoomJoins } from '../rooms/index.js';
import type { RoomQuery } from '../wire/index.js';

/** The pause between two rounds. */
const ROUND_MS = 1000;
/** A round rests for this long after each slice of work of the same length, so that the gateway serves others. */
const SLICE_MS = 10;

export interface RoomWatcher {
  readonly backlog: number;
  /** Sends a `RoomList` as JSON. */
  pushRooms(text: string): void;
}

/**
 * Pushes lists of rooms to those who watch them. Rooms change too often to tell of each change, so it goes through the
 * watchers in rounds, looks each query up once a round, and sends a list that differs from the watcher's last.
 */
export class RoomWatchers {
  readonly #watchers = new Map<RoomWatcher, { query: RoomQuery; key: string; sent?: string }>();
  readonly #rooms: RoomJoins;
  readonly #budget: Budget;
  #isRunning = false;

  constructor(rooms: RoomJoins, bytesPerSecond: number) {
    this.#rooms = rooms;
    this.#budget = new Budget(bytesPerSecond, bytesPerSecond / 10);
  }

  /** Sends the list now, and gives it. A watcher has one query, so this replaces an earlier one. */
  async add(watcher: RoomWatcher, query: RoomQuery): Promise<string> {
    const watch = { query, key: JSON.stringify(query) };
    this.#watchers.set(watcher, watch);
    if (!this.#isRunning) void this.#runRounds();
    const text = await this.#rooms.listText(query);
    if (this.#watchers.get(watcher) === watch) this.#push(watcher, text);
    return text;
  }

  delete(watcher: RoomWatcher): void {
    this.#watchers.delete(watcher);
  }

  async #runRounds(): Promise<void> {
    this.#isRunning = true;
    while (this.#watchers.size > 0) {
      await sleep(ROUND_MS, undefined, { ref: false });
      await this.#runRound();
    }
    this.#isRunning = false;
  }

  async #runRound(): Promise<void> {
    const texts = new Map<string, string>();
    let sliceStart = performance.now();
    for (const [watcher, watch] of [...this.#watchers]) {
      const text = texts.get(watch.key) ?? (await this.#rooms.listText(watch.query));
      texts.set(watch.key, text);
      // One that has not read its last list waits for the next round, rather than have lists pile up.
      const isDue = this.#watchers.get(watcher) === watch && watcher.backlog === 0;
      const debt = this.#budget.spend(isDue ? this.#push(watcher, text) : 0, performance.now());
      if (debt === 0 && performance.now() - sliceStart < SLICE_MS) continue;
      await sleep(Math.max(debt, SLICE_MS), undefined, { ref: false });
      sliceStart = performance.now();
    }
  }

  /** Gives the bytes sent. */
  #push(watcher: RoomWatcher, text: string): number {
    const watch = this.#watchers.get(watcher);
    if (!watch || watch.sent === text) return 0;
    watcher.pushRooms((watch.sent = text));
    return text.length;
  }
}
