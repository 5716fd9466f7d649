import { MOST_SEATS } from '../directory/index.js';
import type { Quota } from '../net/index.js';
import type { CloseReason } from '../wire/index.js';
import { Pass, type Applicant, type PassState } from './pass.js';
import { Queue } from './queue.js';
import type { AdmissionLimits } from './settings.js';

/** What one address may hold across the process's channels. */
export interface AddressQuotas {
  passes: Quota;
  reservations: Quota;
}

const holdsSeat = (state: PassState | undefined) => state !== undefined && state !== 'waiting' && state !== 'ended';

/** The passes of one channel. Every count follows from their changes of state, in `#moved` alone. */
export class Seats {
  readonly queue = new Queue();
  readonly #passes = new Map<string, Pass>();
  /** The passes that share each known player's seat. */
  readonly #players = new Map<string, Set<Pass>>();
  /** Seats that belong to no known player. */
  #anonymous = 0;
  #capacity = 0;
  #isPromoting = false;
  readonly #limits: AdmissionLimits;
  readonly #quotas: AddressQuotas;
  readonly #onCount: (count: number) => void;

  constructor(limits: AdmissionLimits, quotas: AddressQuotas, onCount: (count: number) => void) {
    this.#limits = limits;
    this.#quotas = quotas;
    this.#onCount = onCount;
  }

  get count(): number {
    return this.#anonymous + this.#players.size;
  }

  /** Oldest first. */
  get passes(): Pass[] {
    return [...this.#passes.values()];
  }

  find(ticket: string): Pass | undefined {
    return this.#passes.get(ticket);
  }

  /** A lower limit unseats nobody. A higher one goes to the queue. */
  resize(capacity: number): void {
    this.#capacity = Math.min(capacity, MOST_SEATS);
    this.#promote();
  }

  /** While anyone waits there is no free seat, so a newcomer never passes the queue. */
  hasSeatFor(applicant: Applicant): boolean {
    return this.count < this.#capacity || this.isTakenBy(applicant);
  }

  hasSeatsFor(group: Applicant[]): boolean {
    const newcomers = new Set(group.filter((one) => !this.isTakenBy(one)).map((one) => one.player ?? one));
    return newcomers.size === 0 || this.count + newcomers.size <= this.#capacity;
  }

  /** Whether its player has a seat here already. */
  isTakenBy({ player }: Applicant): boolean {
    return player !== undefined && this.#players.has(player);
  }

  /** Takes a seat if there is one, and else a place in the queue. */
  issue(applicant: Applicant, ticket?: string): Pass {
    const pass = new Pass(applicant, this.#moved, ticket);
    if (this.hasSeatFor(applicant)) pass.move('reserved', this.#limits.ticket_seconds);
    else pass.move('waiting', this.#limits.queue_grace_seconds);
    return pass;
  }

  /** A client that has dropped keeps the grace period that it had while it waited. */
  reserveAfterWait(pass: Pass): void {
    pass.move('reserved', Math.max(this.#limits.ticket_seconds, this.#limits.queue_grace_seconds));
  }

  /** Takes a seat for one who had it under the channel's last owner, even above a limit that has been lowered since. */
  keepSeat(applicant: Applicant, ticket: string): Pass {
    const pass = new Pass(applicant, this.#moved, ticket);
    pass.move('entering');
    return pass;
  }

  /** Ends the sessions of the same player, whose seat this pass shares. */
  endOtherSessionsOf(pass: Pass): void {
    const { player } = pass.applicant;
    if (player === undefined) return;
    for (const other of this.#players.get(player) ?? []) {
      if (other.state === 'seated' || other.state === 'held') other.end('replaced', 'You logged in somewhere else.');
    }
  }

  emptyQueue(): void {
    for (let pass = this.queue.head; pass; pass = this.queue.head) pass.end('unavailable');
  }

  endAll(reason: CloseReason, message: string): void {
    this.emptyQueue();
    for (const pass of this.#passes.values()) pass.end(reason, message);
  }

  readonly #moved = (pass: Pass, from: PassState | undefined): void => {
    const { state, ticket, applicant } = pass;
    if (from === undefined) this.#passes.set(ticket, pass);
    if (state === 'ended') this.#passes.delete(ticket);
    if (from === undefined || state === 'ended') this.#quotas.passes.add(applicant, from === undefined ? 1 : -1);
    if (from === 'reserved' || state === 'reserved')
      this.#quotas.reservations.add(applicant, from === 'reserved' ? -1 : 1);
    if (state === 'waiting') this.queue.add(pass);
    if (from === 'waiting') this.queue.remove(pass);
    if (holdsSeat(from) === holdsSeat(state)) return;
    this.#countSeat(pass, holdsSeat(state));
    this.#promote();
    this.#onCount(this.count);
  };

  #countSeat(pass: Pass, isTaken: boolean): void {
    const { player } = pass.applicant;
    if (player === undefined) return void (this.#anonymous += isTaken ? 1 : -1);
    const sharing = this.#players.get(player) ?? new Set();
    if (isTaken) this.#players.set(player, sharing.add(pass));
    else if (sharing.delete(pass) && sharing.size === 0) this.#players.delete(player);
  }

  #promote(): void {
    if (this.#isPromoting) return;
    this.#isPromoting = true;
    for (let pass = this.queue.head; pass && this.count < this.#capacity; pass = this.queue.head)
      this.reserveAfterWait(pass);
    this.#isPromoting = false;
  }
}
