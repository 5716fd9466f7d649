import { setTimeout as sleep } from 'node:timers/promises';
import type { Processes } from '../../directory/index.js';
import { MAX_DOCUMENT_BYTES, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { Copy } from '../copy.js';
import { noSuchPlayer, readDocument, type Entries, type PlayerDocument } from '../data/document.js';
import type { Amendment } from '../data/player-data.js';
import type { Player } from '../players.js';
import type { Registry } from '../registry.js';
import { RemoteHolder } from './holders.js';
import { Lease, supersede } from './lease.js';
import type { Loan, Loans } from './loans.js';
import { Locks } from './locks.js';
import type { Stay } from './resident.js';
import type { Roster } from './roster.js';

/** How often a race for one player may be lost before giving up. */
const TRIES = 50;
/** Room for the rest of a player's document. */
const ENVELOPE_BYTES = 4096;

const contested = (id: string) =>
  new RealmgateError('unavailable', `The player ${JSON.stringify(id)} keeps changing. Try again shortly.`);

type Change<Result> = (player: Player) => Result;

interface Surroundings {
  store: Store;
  processes: Processes;
  registry: Registry;
  roster: Roster;
  loans: Loans;
}

/** Gets at a player wherever they are: here, in another process, or only in the store. */
export class Reach {
  readonly #around: Surroundings;
  readonly #updates = new Locks();

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  /** A player's document with the latest data that can be had. It changes nothing. */
  async peek(id: string): Promise<PlayerDocument | undefined> {
    const { store, roster } = this.#around;
    const resident = roster.get(id);
    if (resident) return { ...resident.lease.latest, features: resident.snapshot() };
    const found = await readDocument(store, id);
    const holder = this.#holderOf(found);
    if (!found || !holder) return found;
    const features = await holder.peek().catch(() => undefined);
    // A holder that has just let go has written something newer than what was found.
    return features ? { ...found, features } : readDocument(store, id);
  }

  /** Takes the lease of a player who is not here, from its holder if there is one. */
  async takeLease(id: string, stay: Stay): Promise<Lease> {
    const { store, processes } = this.#around;
    let vacated: number | undefined;
    for (let tries = 0; tries < TRIES && !stay.hasEnded; tries++) {
      const found = await readDocument(store, id);
      const holder = this.#holderOf(found);
      if (found && holder && found.epoch !== vacated) {
        await this.#vacate(holder, found, stay);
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

  update<Result>(id: string, change: Change<Result>): Promise<Result> {
    return this.#updates.run(id, async () => {
      const vacated = new Set<number>();
      for (let tries = 0; tries < TRIES; tries++) {
        const done = await this.#tryUpdate(id, change, vacated);
        if (done) return done.result;
        if (tries > 1) await sleep(Math.random() * 5 * tries);
      }
      throw contested(id);
    });
  }

  /** Resolves when the updates begun so far are over. */
  get idle(): Promise<unknown> {
    return this.#updates.idle;
  }

  /** The old session is ended only once it is known that its data loads here, and that the login is still wanted. */
  async #vacate(holder: RemoteHolder, found: PlayerDocument, stay: Stay): Promise<void> {
    const { registry } = this.#around;
    const peeked = await holder.peek().then((features) => features ?? found.features, holder.unlessGone);
    const copy = new Copy(found.id, peeked ?? found.features, registry);
    for (const [, { feature }] of registry.features.entries()) copy.get(feature);
    if (peeked && !stay.hasEnded) await holder.handOver().catch(holder.unlessGone);
  }

  async #tryUpdate<Result>(id: string, change: Change<Result>, vacated: Set<number>) {
    const { store, roster, loans } = this.#around;
    const own = await loans.lend(id);
    if (own) return this.#borrow(id, own, change, (amendment) => loans.takeBack(id, own.number, amendment));
    const found = await readDocument(store, id);
    if (!found) throw noSuchPlayer(id);
    const holder = this.#holderOf(found);
    if (holder && !vacated.has(found.epoch)) {
      const loan = await holder.lend().catch(holder.unlessGone);
      if (loan) return this.#borrow(id, loan, change, (amendment) => holder.giveBack(loan.number, amendment));
      vacated.add(found.epoch);
      return undefined;
    }
    const { result, amendment } = this.#rehearse(id, found.features, change);
    const fields = { id, holder: null, features: { ...found.features, ...amendment.after } };
    const written = await roster.locks.run(id, async () => !roster.get(id) && supersede(store, found, fields));
    if (written) holder?.tellTaken();
    return written ? { result } : undefined;
  }

  async #borrow<Result>(
    id: string,
    { features }: Loan,
    change: Change<Result>,
    giveBack: (amendment?: Amendment) => Promise<boolean>,
  ) {
    let rehearsal;
    try {
      rehearsal = this.#rehearse(id, features, change);
    } catch (error) {
      giveBack().catch(() => undefined);
      throw error;
    }
    return (await giveBack(rehearsal.amendment)) ? rehearsal : undefined;
  }

  /** A function cannot travel, so it runs here on a copy, and what it did travels. */
  #rehearse<Result>(id: string, features: Entries, change: Change<Result>) {
    const copy = new Copy(id, features, this.#around.registry);
    const result = change(copy);
    if (result instanceof Promise) {
      result.catch(() => undefined);
      throw new RealmgateError('invalid', 'The function given to players.update() must not be async.');
    }
    // Or whoever can send a player mail could make them too large to save.
    if (Buffer.byteLength(JSON.stringify(copy.data.capture())) > MAX_DOCUMENT_BYTES - ENVELOPE_BYTES)
      throw new RealmgateError('invalid', `The update would make the player ${JSON.stringify(id)} larger than 4 MiB.`);
    return { result, amendment: copy.data.amendmentTo(features) };
  }

  #holderOf(found: PlayerDocument | undefined): RemoteHolder | undefined {
    const { processes } = this.#around;
    if (!found?.holder || found.holder === processes.self) return undefined;
    return new RemoteHolder(processes, found.holder, found.id);
  }
}
