import { setTimeout as sleep } from 'node:timers/promises';
import { KeyedQueue, MAX_DOCUMENT_BYTES } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { noSuchPlayer, readDocument, type StoredFeatures, type PlayerDocument } from '../data/document.js';
import { Draft, type Amendment } from '../data/draft.js';
import { writeInNewEpoch } from '../saving/lease.js';
import { awaited } from '../loaded/turns.js';
import type { Player } from '../players.js';
import { PlayerCopy } from '../data/player-copy.js';
import type { Loan, Loans } from './loans.js';
import { contested, MOST_TRIES } from '../loaded/loaded-players.js';
import type { PlayerReaderDeps } from '../loaded/player-reader.js';
import { holderOf } from '../loaded/remote-holder.js';

/** Room for the rest of a player's document. */
const ENVELOPE_BYTES = 4096;

/** A player's latest data, and the way to save a draft of it. */
interface Offer {
  features: StoredFeatures;
  /** Says whether the draft was saved, which it is not if the data has moved on. */
  accept(draft: Draft): Promise<boolean>;
  decline?(): void;
}

/** `players.update`. A function cannot travel, so it runs here on a draft, and what it did travels. */
export class Updates {
  readonly #deps: PlayerReaderDeps & { loans: Loans };
  readonly #queue = new KeyedQueue();

  constructor(deps: PlayerReaderDeps & { loans: Loans }) {
    this.#deps = deps;
  }

  /** Resolves when the updates begun so far are over. */
  get idle(): Promise<unknown> {
    return this.#queue.idle;
  }

  run<Result>(id: string, change: (player: Player) => Result): Promise<Result> {
    const update = this.#queue.run(id, async () => {
      const vacated = new Set<number>();
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const offer = await this.#offerOf(id, vacated);
        if (offer) {
          const { draft, result } = this.#rehearse(id, offer, change);
          if (await offer.accept(draft)) return result;
        }
        if (tries > 1) await sleep(Math.random() * 5 * tries);
      }
      throw contested(id);
    });
    return awaited(update);
  }

  /** Gives nothing when the player is busy, or the holder turns out to have let go. That epoch goes in `vacated`. */
  async #offerOf(id: string, vacated: Set<number>): Promise<Offer | undefined> {
    const { store, processes, loans } = this.#deps;
    const own = await loans.lend(id);
    if (own) return lent(own, (number, amendment) => loans.takeBack(id, number, amendment));
    const found = await readDocument(store, id);
    if (!found) throw noSuchPlayer(id);
    const holder = holderOf(found, processes);
    if (!holder || vacated.has(found.epoch)) return this.#offline(found);
    const loan = await holder.lend().catch(holder.unlessGone);
    if (loan) return lent(loan, (number, amendment) => holder.giveBack(number, amendment));
    vacated.add(found.epoch);
    return undefined;
  }

  #offline(found: PlayerDocument): Offer {
    const { store, processes, loaded } = this.#deps;
    const { id, features } = found;
    async function accept(draft: Draft): Promise<boolean> {
      const fields = { id, holder: null, features: draft.capture() };
      const written = await loaded.whileAbsent(id, () => writeInNewEpoch(store, found, fields));
      if (written) holderOf(found, processes)?.tellTaken();
      return written !== undefined;
    }
    return { features, accept };
  }

  #rehearse<Result>(id: string, offer: Offer, change: (player: Player) => Result) {
    const draft = new Draft(offer.features);
    try {
      const result = change(new PlayerCopy(id, draft, this.#deps.registry));
      if (result instanceof Promise) {
        result.catch(() => undefined);
        throw new RealmgateError('invalid', 'The function given to players.update() must not be async.');
      }
      // Or whoever can send a player mail could make them too large to save.
      if (Buffer.byteLength(JSON.stringify(draft.capture())) > MAX_DOCUMENT_BYTES - ENVELOPE_BYTES)
        throw new RealmgateError(
          'invalid',
          `The update would make the player ${JSON.stringify(id)} larger than 4 MiB.`,
        );
      return { draft, result };
    } catch (error) {
      offer.decline?.();
      throw error;
    }
  }
}

function lent(loan: Loan, giveBack: (number: number, amendment?: Amendment) => Promise<boolean>): Offer | undefined {
  if (loan === 'busy') return undefined;
  return {
    features: loan.features,
    accept: (draft) => giveBack(loan.number, draft.amendment()),
    decline: () => void giveBack(loan.number).catch(() => undefined),
  };
}
