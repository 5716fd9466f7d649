import { look, type Part } from '../data/player-data.js';
import type { Player } from '../players.js';
import type { Registry } from '../registry.js';
import type { Holder } from './live-player.js';

/** Listeners hear of a handler's change within about this long. */
const GLANCE_MS = 100;

interface Watched extends Pick<Holder, 'data' | 'turns'> {
  readonly player: Player;
  readonly isOnline: boolean;
}

/** Tells `onChange` listeners. A save finds every change, and features that were asked for are looked at sooner. */
export class Changes {
  readonly #listeners: Registry['changes'];
  #touched = new Map<Watched, Set<Part>>();

  constructor({ changes }: Registry) {
    this.#listeners = changes;
  }

  /** This part may be about to change. */
  touch(watched: Watched, part: Part): void {
    if (this.#listeners.size === 0) return;
    if (this.#touched.size === 0) setTimeout(() => this.#glance(), GLANCE_MS).unref();
    this.#touched.set(watched, (this.#touched.get(watched) ?? new Set<Part>()).add(part));
  }

  /** Tells of the changes that have been found since the last time. */
  announce({ data, turns, player, isOnline }: Watched): void {
    let features: Set<string> | undefined;
    for (const part of data.parts.values()) {
      if (part.hasNews) (features ??= new Set()).add(part.feature.name);
      part.hasNews = false;
    }
    if (features && isOnline) for (const listener of this.#listeners) turns.add(() => listener(player, features));
  }

  #glance(): void {
    const touched = this.#touched;
    this.#touched = new Map();
    for (const [watched, parts] of touched) {
      if (!watched.isOnline) continue;
      watched.turns.addFirst(() => {
        try {
          parts.forEach(look);
        } catch {
          // The next save reports it.
        }
        this.announce(watched);
      });
    }
  }
}
