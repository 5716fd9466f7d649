import type { Processes } from '../../directory/index.js';
import type { Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { noSuchPlayer, readDocument, type PlayerDocument } from '../data/document.js';
import { PlayerData } from '../data/player-data.js';
import { Lease, supersede } from '../holding/lease.js';
import type { Roster } from '../holding/roster.js';
import type { Stay } from '../holding/stay.js';
import type { Registry } from '../registry.js';
import { Copy } from './copy.js';
import { holderOf, type RemoteHolder } from './remote-holder.js';

/** How often a race for one player may be lost before giving up. */
export const TRIES = 50;

export const contested = (id: string): RealmgateError =>
  new RealmgateError('unavailable', `The player ${JSON.stringify(id)} keeps changing. Try again shortly.`);

const hasEnded = (stay: Stay) => stay.hasEnded;

export interface Surroundings {
  store: Store;
  processes: Processes;
  registry: Registry;
  roster: Roster;
}

/** Gets at a player wherever they are: here, in another process, or only in the store. */
export class Reach {
  readonly #around: Surroundings;

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  /** A player's document with the latest data that can be had. It changes nothing. */
  async peek(id: string): Promise<PlayerDocument | undefined> {
    const { store, processes, roster } = this.#around;
    const saver = roster.get(id)?.saver;
    if (saver) return { ...saver.lease.document, features: saver.snapshot() };
    const found = await readDocument(store, id);
    const holder = holderOf(found, processes);
    if (!found || !holder) return found;
    const features = await holder.peek().catch(() => undefined);
    // A holder that has just let go has written something newer than what was found.
    return features ? { ...found, features } : readDocument(store, id);
  }

  async copyOf(id: string): Promise<Copy> {
    const found = await this.peek(id);
    if (!found) throw noSuchPlayer(id);
    return new Copy(id, new PlayerData(found.features), this.#around.registry);
  }

  /** Takes the lease of a player who is not here, from its holder if there is one. Gives nothing if the login ends. */
  async takeLease(id: string, stay: Stay, only?: 'unless held'): Promise<Lease | undefined> {
    const { store, processes } = this.#around;
    // The epoch whose holder has let go or is gone, though the document may still name it.
    let vacated: number | undefined;
    for (let tries = 0; tries < TRIES; tries++) {
      const found = await readDocument(store, id);
      if (stay.hasEnded) return undefined;
      const holder = holderOf(found, processes);
      if (found && holder && found.epoch !== vacated) {
        // The old session is ended only once it is known that its data loads here, and that the login is still wanted.
        const isHeld = await this.#tryOut(holder, found);
        if (isHeld && (only ?? hasEnded(stay))) return undefined;
        if (isHeld) await holder.handOver().catch(holder.unlessGone);
        vacated = found.epoch;
        continue;
      }
      const doc = await supersede(store, found, { id, holder: processes.self, features: found?.features ?? {} });
      if (!doc) continue;
      holder?.tellTaken();
      return new Lease(store, doc);
    }
    throw contested(id);
  }

  /** Throws unless the player's latest data loads here. Says whether the holder is still running. */
  async #tryOut(holder: RemoteHolder, found: PlayerDocument): Promise<boolean> {
    const latest = await holder.checkHandOver().then((features) => features ?? found.features, holder.unlessGone);
    const trial = new PlayerData(latest ?? found.features);
    for (const [, { feature }] of this.#around.registry.features.entries()) trial.open(feature);
    return latest !== undefined;
  }
}
