import { detectChange, type OpenFeature } from '../data/player-data.js';
import type { Registry } from '../registry.js';
import type { LoadedPlayer } from './loaded-player.js';

/** Listeners hear of a handler's change within about this long. */
const CHECK_MS = 100;

/** Calls `onChange` listeners. Each save finds every change, and a feature that code has asked for is checked sooner. */
export class ChangeNotifier {
  readonly #listeners: Registry['changeListeners'];
  #toCheck = new Map<LoadedPlayer, Set<OpenFeature>>();

  constructor({ changeListeners }: Registry) {
    this.#listeners = changeListeners;
  }

  /** Notes a feature that may be about to change. */
  checkSoon(player: LoadedPlayer, open: OpenFeature): void {
    if (this.#listeners.size === 0) return;
    if (this.#toCheck.size === 0) setTimeout(() => this.#check(), CHECK_MS).unref();
    this.#toCheck.set(player, (this.#toCheck.get(player) ?? new Set<OpenFeature>()).add(open));
  }

  #check(): void {
    const toCheck = this.#toCheck;
    this.#toCheck = new Map();
    for (const [player, features] of toCheck) {
      if (!player.isOnline) continue;
      player.turns.addFirst(() => {
        try {
          features.forEach(detectChange);
        } catch {
          // The data cannot be saved, which the next save reports.
        }
        this.report(player);
      });
    }
  }

  /** Tells the listeners of the changes that have been found since the last report. */
  report(player: LoadedPlayer): void {
    let names: Set<string> | undefined;
    for (const open of player.data.opened.values()) {
      if (open.hasUnreportedChange) (names ??= new Set()).add(open.feature.name);
      open.hasUnreportedChange = false;
    }
    if (names && player.isOnline)
      for (const listener of this.#listeners) player.turns.add(() => listener(player, names));
  }
}
