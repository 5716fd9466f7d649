import type { ThrottledLog } from '../../plugins/index.js';
import { PLAYER_META_TABLE, PLAYERS_TABLE, type CommitWrite, type Store } from '../../store/index.js';
import type { Registry } from '../registry.js';

const PREFIX = 'deleted/';

const listeningPlugins = ({ deleteListeners }: Registry) => Array.from(deleteListeners, ({ plugin }) => plugin);

/** Committed with a deletion, and removed once the listeners have heard of it, so that a kill cannot hide it from them. */
export const deletionNote = (player: string, stamp: string, registry: Registry): CommitWrite => ({
  table: PLAYER_META_TABLE,
  doc: { id: PREFIX + player, stamp, plugins: listeningPlugins(registry) },
});

/** Calls the `onDelete` listeners, at least once for each deleted player. */
export class Deletions {
  readonly #deps: { store: Store; registry: Registry; logError: ThrottledLog };
  /** The store may hold notes, from before the start or from a failure since. */
  #mayHaveNotes = true;

  constructor(deps: { store: Store; registry: Registry; logError: ThrottledLog }) {
    this.#deps = deps;
  }

  /** It never rejects. What fails is left for `retry`. */
  async announce(player: string, stamp: string): Promise<void> {
    const { store, registry } = this.#deps;
    try {
      await Promise.all([...registry.deleteListeners].map(async ({ listener }) => await listener(player)));
      await store.remove(PLAYER_META_TABLE, [{ id: PREFIX + player, expect: { stamp } }]);
    } catch (err) {
      this.#noteFailure(err);
    }
  }

  /** A deletion may have been committed without this process learning of it, or by a process that has died. */
  expectNotes(): void {
    this.#mayHaveNotes = true;
  }

  /** Announces the deletions whose listeners have not all finished. It never rejects. */
  async retry(): Promise<void> {
    const { store, registry } = this.#deps;
    if (!this.#mayHaveNotes) return;
    this.#mayHaveNotes = false;
    try {
      for (const { id, stamp, plugins } of await store.range(PLAYER_META_TABLE, { prefix: PREFIX })) {
        if (typeof stamp !== 'string' || !Array.isArray(plugins)) continue;
        // A process without the game's plugins, such as a gateway, leaves the note to one that has them.
        if (!plugins.every((plugin) => listeningPlugins(registry).some((own) => own === plugin))) continue;
        const player = id.slice(PREFIX.length);
        // Listeners would clear away what belongs to a new player of the same id.
        if (await store.get(PLAYERS_TABLE, player)) await store.remove(PLAYER_META_TABLE, [{ id, expect: { stamp } }]);
        else await this.announce(player, stamp);
      }
    } catch (err) {
      this.#noteFailure(err);
    }
  }

  #noteFailure(err: unknown): void {
    this.#mayHaveNotes = true;
    this.#deps.logError({ err }, 'Clearing up after a deleted player failed, and will be tried again');
  }
}
