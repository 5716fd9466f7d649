import type { Processes } from '../../directory/index.js';
import type { Store } from '../../store/index.js';
import type { ChangeNotifier } from '../loaded/change-notifier.js';
import type { LoadedPlayer } from '../loaded/loaded-player.js';

const TICK_MS = 20;
/** After saving for this long, it lets sockets and the store have the event loop. */
const LONGEST_RUN_MS = 0.5;
/** Going through all players takes this share of `save_seconds`, which leaves the rest for the write. */
const ROUND_SHARE = 0.85;
/** A process that has stood still for this long may have been taken for dead. */
export const LONG_PAUSE_MS = 1500;

interface AutosaveDeps {
  readonly store: Store;
  readonly processes: Processes;
  readonly changes: ChangeNotifier;
  readonly saveSeconds: number;
  /** Called in place of a save for a player who has left, and whose last save failed. */
  readonly retryUnload: (player: LoadedPlayer) => void;
}

const currentTick = () => Math.floor(performance.now() / TICK_MS);

/** Saves each loaded player once in `save_seconds`, a few at a time, so that the event loop is never held for long. */
export class Autosave {
  readonly #deps: AutosaveDeps;
  /** Each tick of a round saves one group. */
  readonly #groups: Set<LoadedPlayer>[];
  readonly #groupOf = new Map<LoadedPlayer, Set<LoadedPlayer>>();
  readonly #due = new Set<LoadedPlayer>();
  /** The players whose save waits for a handler to finish. */
  readonly #waiting = new Set<LoadedPlayer>();
  #added = 0;
  #timer?: NodeJS.Timeout;
  #lastTick = 0;
  #isSaving = false;
  #wasStoreDown = false;

  constructor(deps: AutosaveDeps) {
    this.#deps = deps;
    const ticks = Math.floor((deps.saveSeconds * 1000 * ROUND_SHARE) / TICK_MS);
    this.#groups = Array.from({ length: ticks }, () => new Set());
  }

  add(player: LoadedPlayer): void {
    const group = this.#groups[this.#added++ % this.#groups.length];
    if (group) this.#groupOf.set(player, group.add(player));
    if (this.#timer) return;
    this.#lastTick = currentTick();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  delete(player: LoadedPlayer): void {
    this.#groupOf.get(player)?.delete(player);
    this.#groupOf.delete(player);
    this.#due.delete(player);
    if (this.#groupOf.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** It goes by the clock, so late ticks do not stretch a round. */
  #tick(): void {
    const [last, now] = [this.#lastTick, currentTick()];
    this.#lastTick = now;
    this.#checkLeasesIfCutOff((now - last) * TICK_MS > LONG_PAUSE_MS);
    for (let tick = Math.max(last, now - this.#groups.length) + 1; tick <= now; tick++)
      for (const player of this.#groups[tick % this.#groups.length] ?? []) this.#due.add(player);
    if (!this.#isSaving) this.#saveDue();
  }

  readonly #saveDue = (): void => {
    const end = performance.now() + LONGEST_RUN_MS;
    for (const player of this.#due) {
      this.#due.delete(player);
      if (player.isUnloading) this.#deps.retryUnload(player);
      else this.saveBetweenHandlers(player);
      if (performance.now() > end) break;
    }
    this.#isSaving = this.#due.size > 0;
    if (this.#isSaving) setImmediate(this.#saveDue);
  };

  /** A save in the middle of an async handler could store half of its change. */
  saveBetweenHandlers(player: LoadedPlayer): void {
    if (this.#waiting.has(player)) return;
    this.#waiting.add(player);
    player.queueDueHooks();
    player.turns.addFirst(() => {
      this.#waiting.delete(player);
      if (player.isUnloading) return;
      player.saver.saveInBackground();
      this.#deps.changes.report(player);
    });
  }

  /**
   * After a pause or an outage, other processes may have taken players from this one. Only a write shows that, so
   * everyone is saved now, changed or not.
   */
  #checkLeasesIfCutOff(hasPaused: boolean): void {
    const { store, processes } = this.#deps;
    const isStoreDown = store.problem !== undefined;
    if (!processes.isAlone && (hasPaused || isStoreDown !== this.#wasStoreDown)) {
      for (const player of this.#groupOf.keys()) {
        player.saver.lease.doubt();
        this.#due.add(player);
      }
    }
    this.#wasStoreDown = isStoreDown;
  }
}
