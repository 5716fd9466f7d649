import type { Feature, Player } from '../players/index.js';
import type { Whereabouts } from './presence.js';
import type { Roster } from './roster.js';

export interface WatchDeclaration {
  feature: Feature;
  /** Gives the ids that a player watches. It must not throw. */
  pick(player: Player): ReadonlySet<string> | undefined;
  listener(watcher: Player, watched: string, where: Whereabouts | undefined): unknown;
}

/** One call of `Presence.watch`: whom each player of this process watches, and the reverse. */
export class Watch {
  readonly feature: string;
  readonly #declared: WatchDeclaration;
  readonly #roster: Roster;
  readonly #ready: Promise<unknown>;
  /** For each watcher, what they were last told of each watched player, as JSON. */
  readonly #told = new Map<Player, Map<string, string | undefined>>();
  readonly #watchers = new Map<string, Set<Player>>();

  /** Nobody is told anything until `ready`, when the roster is whole. */
  constructor(declared: WatchDeclaration, roster: Roster, ready: Promise<unknown>) {
    this.feature = declared.feature.name;
    this.#declared = declared;
    this.#roster = roster;
    this.#ready = ready;
  }

  /** Reads the player's list again. Call it in their turn. */
  refresh(watcher: Player): void {
    if (watcher.session?.hasEnded !== false) return;
    const picked = this.#declared.pick(watcher);
    if (!picked) return;
    const told = this.#told.get(watcher) ?? new Map<string, string | undefined>();
    this.#told.set(watcher, told);
    for (const watched of told.keys()) if (!picked.has(watched)) this.#unwatch(watcher, watched);
    const added = [...picked].filter((watched) => !told.has(watched));
    for (const watched of added) {
      told.set(watched, undefined);
      this.#watchers.set(watched, (this.#watchers.get(watched) ?? new Set<Player>()).add(watcher));
    }
    if (added.length > 0) this.#tell(watcher, added);
  }

  remove(watcher: Player): void {
    for (const watched of this.#told.get(watcher)?.keys() ?? []) this.#unwatch(watcher, watched);
    this.#told.delete(watcher);
  }

  clear(): void {
    this.#told.clear();
    this.#watchers.clear();
  }

  noteChange(watched: string): void {
    for (const watcher of this.#watchers.get(watched) ?? []) this.#tell(watcher, [watched]);
  }

  #unwatch(watcher: Player, watched: string): void {
    this.#told.get(watcher)?.delete(watched);
    const watchers = this.#watchers.get(watched);
    if (watchers?.delete(watcher) && watchers.size === 0) this.#watchers.delete(watched);
  }

  #tell(watcher: Player, players: string[]): void {
    const inTurn = async () => {
      for (const watched of players) {
        const told = this.#told.get(watcher);
        const where = this.#roster.where(watched);
        const text = JSON.stringify(where ?? null);
        if (!told?.has(watched) || told.get(watched) === text) continue;
        told.set(watched, text);
        await this.#declared.listener(watcher, watched, where);
      }
    };
    // It rejects if the watcher has left meanwhile.
    this.#ready.then(() => watcher.run(inTurn)).catch(() => undefined);
  }
}
