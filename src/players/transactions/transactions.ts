import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { KeyedQueue } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { StoredRecords } from '../records/stored-records.js';
import { isInvalid } from '../saving/lease.js';
import type { Deletions } from './deletions.js';
import { TransactionKeys } from './keys.js';
import { checkParties, checkText, isRecord, keyOf, Retry } from './parties.js';
import type { CharacterParty, OpenParty, Outcome, Party, PartyValues, RecordParty } from './parties.js';
import { PlayerParty, type PlayerPartyDeps, type VacatedEpochs } from './player-party.js';
import { openWhileAwaited } from './transaction-promise.js';

/** A transaction gives up once it has tried this often, and for `turn_seconds`. */
const FEWEST_TRIES = 20;
const LONGEST_PAUSE_MS = 50;

/** The last argument of `transact` and `update`. */
export interface TransactionOptions {
  /** A later transaction with the same key, within a week, changes nothing and gives this one's result. */
  key?: string;
}

interface Transaction {
  readonly parties: (CharacterParty | RecordParty)[];
  /** In the order in which they are held. */
  readonly players: CharacterParty[];
  readonly change: (...values: object[]) => unknown;
  readonly key: string | undefined;
  readonly vacated: VacatedEpochs;
  /** The stamp of the attempt that has been committed. */
  committed?: string;
}

interface TransactionsDeps extends PlayerPartyDeps {
  readonly records: StoredRecords;
  readonly deletions: Deletions;
}

/**
 * The one way to change stored players and records: hold every party, run the function on copies, apply its change
 * to the loaded players, make one conditional commit, and let go. If a party turns out to have changed, the change is
 * taken back, and all of that runs again.
 *
 * None can deadlock, since all wait in one order: for this process's earlier transactions on the same players, for each
 * player's hold by id, and then for this process's transactions on the same records. A handler that they wait for either
 * finishes by itself or awaits a transaction, and so lets them in.
 */
export class Transactions {
  readonly #deps: TransactionsDeps;
  readonly #keys: TransactionKeys;
  readonly #playerQueue = new KeyedQueue();
  readonly #recordQueue = new KeyedQueue();
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(deps: TransactionsDeps) {
    this.#deps = deps;
    this.#keys = new TransactionKeys(deps.store);
  }

  /** Resolves when the transactions begun so far are over. */
  get idle(): Promise<unknown> {
    return Promise.allSettled(this.#unfinished);
  }

  run<const Parties extends readonly Party[], Result>(
    parties: Parties,
    change: (...values: PartyValues<Parties>) => Result,
    options?: TransactionOptions,
  ): Promise<Result>;
  run(parties: readonly Party[], change: Transaction['change'], options?: TransactionOptions): Promise<unknown> {
    const running = this.#run(parties, change, options?.key);
    const forget = () => this.#unfinished.delete(running);
    this.#unfinished.add(running);
    running.then(forget, forget);
    return openWhileAwaited(running);
  }

  async #run(list: readonly Party[], change: Transaction['change'], key: string | undefined): Promise<unknown> {
    const parties = checkParties(list);
    if (key !== undefined) checkText(key, "A transaction's key");
    const players = parties.filter((party): party is CharacterParty => !isRecord(party));
    players.sort((a, b) => (a.id < b.id ? -1 : 1));
    const transaction: Transaction = { parties, players, change, key, vacated: new Map() };
    const result = await this.#playerQueue.runAll(players.map(keyOf), () => this.#tryUntilDone(transaction));
    const { committed } = transaction;
    for (const { id, action } of players)
      if (committed && action === 'delete') await this.#deps.deletions.announce(id, committed);
    return result;
  }

  async #tryUntilDone(transaction: Transaction): Promise<unknown> {
    const { store, limits } = this.#deps;
    const { key } = transaction;
    const deadline = performance.now() + limits.turn_seconds * 1000;
    for (let tries = 0; tries < FEWEST_TRIES || performance.now() < deadline; tries++) {
      // A commit with no answer would stop its players until the store is back.
      if (store.problem) throw new RealmgateError('unavailable', store.problem);
      const earlier = key === undefined ? undefined : await this.#keys.find(key);
      if (earlier) return earlier.result;
      try {
        return await this.#attempt(transaction);
      } catch (error) {
        if (!(error instanceof Retry)) return await this.#resultOfRival(key, error);
        await error.prepare?.();
      }
      // Trying again at once has the best chance against a process that commits without a break.
      if (tries % 3 === 2) await sleep(Math.random() * Math.min(2 * tries, LONGEST_PAUSE_MS));
    }
    throw new RealmgateError(
      'unavailable',
      'The players or records of a transaction keep changing. Try again shortly.',
    );
  }

  /** A transaction may have failed only because another with the same key has just taken the gold, or made the record. */
  async #resultOfRival(key: string | undefined, error: unknown): Promise<unknown> {
    const isOutage = error instanceof RealmgateError && error.code === 'unavailable';
    const rival = key === undefined || isOutage ? undefined : await this.#keys.find(key);
    if (!rival) throw error;
    return rival.result;
  }

  async #attempt(transaction: Transaction): Promise<unknown> {
    const { store, records, deletions } = this.#deps;
    const { parties, players, change, key, vacated } = transaction;
    // Every document of the commit gets this stamp, by which a holder can tell later whether the commit has landed.
    const stamp = randomUUID();
    const opened: OpenParty[] = [];
    const playerParties: PlayerParty[] = [];
    const state: { outcome: Outcome } = { outcome: 'abandoned' };

    const commit = async () => {
      for (const party of playerParties) party.copy();
      const result = change(...opened.map(({ value }) => value));
      if (result instanceof Promise) {
        result.catch(() => undefined);
        throw new RealmgateError('invalid', 'The function of a transaction or an update must not be async.');
      }
      const writes = opened.flatMap((party) => party.writes());
      if (key !== undefined) writes.push(...this.#keys.writes(key, result));
      const applied = await Promise.all(playerParties.map(async (party) => party.apply()));
      if (applied.includes(false)) throw new Retry();
      try {
        state.outcome = (await store.commit(writes)) ? 'committed' : 'refused';
      } catch (error) {
        if (!isInvalid(error)) state.outcome = 'unknown';
        throw error;
      }
      if (state.outcome === 'refused') throw new Retry();
      transaction.committed = stamp;
      if (key !== undefined) this.#keys.pruneIfDue();
      return result;
    };

    try {
      for (const player of players) {
        const party = new PlayerParty(player, stamp, this.#deps);
        playerParties.push((opened[parties.indexOf(player)] = party));
        await party.open(vacated);
      }
      const named = parties.filter(isRecord);
      if (named.length === 0) return await commit();
      return await this.#recordQueue.runAll(named.map(keyOf), async () => {
        const open = async (record: RecordParty) =>
          (opened[parties.indexOf(record)] = await records.open(record, stamp));
        await Promise.all(named.map(open));
        return commit();
      });
    } finally {
      if (state.outcome === 'unknown' && players.some(({ action }) => action === 'delete')) deletions.expectNotes();
      await Promise.all(opened.flatMap((party) => party.close(state.outcome) ?? []));
    }
  }
}
