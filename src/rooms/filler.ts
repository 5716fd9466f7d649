import { UNAVAILABLE } from '../admission/index.js';
import type { Processes } from '../directory/index.js';
import type { Refusal } from '../wire/index.js';
import type { RoomGrant } from './own-rooms.js';
import type { RoomOwners } from './owners.js';
import { LOOKUP_SECONDS, SEAT, VACANCIES, type SeatWish, type VacancyReport } from './requests.js';

interface Waiting {
  wish: SeatWish;
  resolve: (answer: Promise<RoomGrant | Refusal> | Refusal) => void;
}

/**
 * Decides which process seats each client, when several have the kind. All requests for a kind pass through one
 * process's filler, so a rush through many gateways opens no more rooms than it needs.
 *
 * It works in rounds, and remembers nothing between them: it asks the owners for their vacancies, and sends them the
 * clients that have gathered meanwhile. A link keeps its order, so the next round's question finds those seats taken.
 */
export class Filler {
  /** Those who wait for the next round, by kind and fields. */
  readonly #waiting = new Map<string, Waiting[]>();
  readonly #owners: RoomOwners;
  readonly #processes: Processes;

  constructor(owners: RoomOwners, processes: Processes) {
    this.#owners = owners;
    this.#processes = processes;
  }

  fill(wish: SeatWish): Promise<RoomGrant | Refusal> {
    const key = JSON.stringify([wish.kind, Object.entries(wish.fields).map(String).sort()]);
    return new Promise((resolve) => {
      const waiting = this.#waiting.get(key);
      if (waiting) waiting.push({ wish, resolve });
      else void this.#runRounds(key, wish, [{ wish, resolve }]);
    });
  }

  async #runRounds(key: string, { kind, fields }: SeatWish, waiting: Waiting[]): Promise<void> {
    this.#waiting.set(key, waiting);
    while (waiting.length > 0) {
      const round = waiting.splice(0);
      const identities = round.flatMap(({ wish }) => wish.applicant.identity?.id ?? []);
      const question = { kind, fields, identities, most: round.length };
      const reports = new Map<string, VacancyReport>();
      await Promise.allSettled(
        this.#owners
          .of(kind)
          .map(async (owner) =>
            reports.set(owner, await VACANCIES.ask(this.#processes, owner, question, LOOKUP_SECONDS)),
          ),
      );
      this.#send(kind, round, reports);
    }
    this.#waiting.delete(key);
  }

  #send(kind: string, round: Waiting[], reports: Map<string, VacancyReport>): void {
    const holders = new Map([...reports].flatMap(([owner, { holding }]) => holding.map((id) => [id, owner])));
    const seats = this.#freeSeats(kind, reports);
    for (const { wish, resolve } of round) {
      const owner = holders.get(wish.applicant.identity?.id ?? '') ?? seats.next().value;
      if (owner === undefined) resolve(UNAVAILABLE);
      else resolve(SEAT.ask(this.#processes, owner, { ...wish, isPrivate: false }));
    }
  }

  /** The owner of each seat in turn: those of the fullest rooms, and then those of new rooms. */
  *#freeSeats(kind: string, reports: Map<string, VacancyReport>): Generator<string, undefined> {
    const vacancies = [...reports].flatMap(([owner, { rooms }]) => rooms.map((room) => ({ owner, ...room })));
    for (const { owner, connections, max_connections } of vacancies.sort((a, b) => b.connections - a.connections))
      for (let taken = connections; taken < max_connections; taken++) yield owner;
    for (let owner; (owner = this.#owners.pickLeastLoaded([...reports.keys()]));) {
      const size = this.#owners.kindIn(owner, kind)?.max_connections ?? 1;
      for (let taken = 0; taken < size; taken++) yield owner;
    }
    return undefined;
  }
}
