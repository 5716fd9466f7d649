import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_DOCUMENT_BYTES } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { noSuchPlayer, readDocument, type Entries, type PlayerDocument } from '../data/document.js';
import { Draft, type Amendment } from '../data/draft.js';
import { supersede } from '../holding/lease.js';
import { Locks } from '../holding/locks.js';
import { awaited } from '../live/turns.js';
import type { Player } from '../players.js';
import { Copy } from './copy.js';
import type { Loan, Loans } from './loans.js';
import { contested, TRIES, type Surroundings } from './reach.js';
import { holderOf } from './remote-holder.js';

/** Room for the rest of a player's document. */
const ENVELOPE_BYTES = 4096;

/** A player's latest data, and the way to save a draft of it. */
interface Offer {
  features: Entries;
  /** Says whether the draft was saved, which it is not if the data has moved on. */
  accept(draft: Draft): Promise<boolean>;
  decline?(): void;
}

/** `players.update`. A function cannot travel, so it runs here on a draft, and what it did travels. */
export class Updates {
  readonly #around: Surroundings & { loans: Loans };
  readonly #locks = new Locks();

  constructor(surroundings: Surroundings & { loans: Loans }) {
    this.#around = surroundings;
  }

  /** Resolves when the updates begun so far are over. */
  get idle(): Promise<unknown> {
    return this.#locks.idle;
  }

  run<Result>(id: string, change: (player: Player) => Result): Promise<Result> {
    const update = this.#locks.run(id, async () => {
      const vacated = new Set<number>();
      for (let tries = 0; tries < TRIES; tries++) {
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
    const { store, processes, loans } = this.#around;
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
    const { store, processes, roster } = this.#around;
    const { id, features } = found;
    async function accept(draft: Draft): Promise<boolean> {
      const fields = { id, holder: null, features: draft.capture() };
      const written = await roster.whileAbsent(id, () => supersede(store, found, fields));
      if (written) holderOf(found, processes)?.tellTaken();
      return written !== undefined;
    }
    return { features, accept };
  }

  #rehearse<Result>(id: string, offer: Offer, change: (player: Player) => Result) {
    const draft = new Draft(offer.features);
    try {
      const result = change(new Copy(id, draft, this.#around.registry));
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
