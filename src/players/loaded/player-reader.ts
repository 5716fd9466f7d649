import type { Processes } from '../../directory/index.js';
import type { Store } from '../../store/index.js';
import { noSuchPlayer, type PlayerDocument } from '../data/document.js';
import { PlayerCopy } from '../data/player-copy.js';
import { PlayerData } from '../data/player-data.js';
import type { Registry } from '../registry.js';
import { readPlayer } from '../saving/player-documents.js';
import type { LoadedPlayers } from './loaded-players.js';
import { holderOf } from './remote-holder.js';

interface PlayerReaderDeps {
  store: Store;
  processes: Processes;
  registry: Registry;
  loaded: LoadedPlayers;
}

/** Reads a player wherever they are: here, in another process, or only in the store. It changes nothing. */
export class PlayerReader {
  readonly #deps: PlayerReaderDeps;

  constructor(deps: PlayerReaderDeps) {
    this.#deps = deps;
  }

  /** A player's document with the latest data that can be had. */
  async latest(id: string): Promise<PlayerDocument | undefined> {
    const { store, processes, loaded } = this.#deps;
    const saver = loaded.get(id)?.saver;
    if (saver && !saver.isDeleted) return { ...saver.lease.document, features: saver.snapshot() };
    const found = await readPlayer(store, id);
    const holder = holderOf(found, processes);
    if (!found || !holder) return found;
    const features = await holder.peek().catch(() => undefined);
    // A holder that has just let go has written something newer than what was found.
    return features ? { ...found, features } : readPlayer(store, id);
  }

  async copyOf(id: string): Promise<PlayerCopy> {
    const found = await this.latest(id);
    if (!found) throw noSuchPlayer(id);
    return new PlayerCopy(id, new PlayerData(found.features), this.#deps.registry);
  }
}
