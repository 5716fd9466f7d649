import type { ChannelRow, Claim, Directory } from '../directory/index.js';
import type { Origin } from '../net/index.js';
import { refuse } from '../wire/index.js';
import type { Connection } from './connection.js';
import { BAD_TICKET, FULL, UNAVAILABLE, type Application, type Door, type Grant } from './door.js';
import type { Hooks } from './hooks.js';
import { Pass, type Applicant } from './pass.js';
import { screen } from './screening.js';
import { Seats, type Quotas } from './seats.js';
import type { AdmissionLimits } from './settings.js';

/** What the game does with those who are let in. */
export interface Usher {
  /** Its TCP port takes clients with no ticket line. */
  readonly isOpen: boolean;
  /** Says whether it has opened the connection. */
  seat(pass: Pass, connection: Connection): boolean;
  /** Says whether the pass's session could carry on from that byte. */
  resume(pass: Pass, connection: Connection, received: number): boolean;
}

/** What the local doors of a process share. */
export interface Doorway {
  directory: Directory;
  limits: AdmissionLimits;
  quotas: Quotas;
  checks: Hooks<Applicant>;
  entries: Hooks<Pass>;
}

const TOO_MANY = refuse('limit', 'Your address holds too many seats or tickets.');

/** The door of one channel that this process runs: check, take a seat, enter. */
export class LocalDoor {
  readonly seats: Seats;
  readonly #claim: Claim;
  readonly #usher: Usher;
  readonly #doorway: Doorway;

  constructor(claim: Claim, usher: Usher, doorway: Doorway) {
    this.#claim = claim;
    this.#usher = usher;
    this.#doorway = doorway;
    this.seats = new Seats(doorway.limits, doorway.quotas, (count) => claim.setCount(count));
  }

  /** Follows the channel's row. */
  refresh(): void {
    const channel = this.#openRow();
    if (channel) this.seats.resize(channel.max_connections);
    else this.seats.emptyQueue();
  }

  async admit(application: Application): ReturnType<Door['admit']> {
    const taken = await this.#take(application, false);
    return taken instanceof Pass ? this.#grantFor(taken) : (taken ?? { status: 1 });
  }

  /** Takes a client that came straight to an open port from its checks to its seat. */
  async walkIn(origin: Origin, connection: Connection): ReturnType<Door['attach']> {
    const taken = await this.#take({ ...origin, request: {} }, true);
    return taken instanceof Pass ? this.attach(taken.ticket, connection) : taken;
  }

  async wait(ticket: string): ReturnType<Door['wait']> {
    const pass = this.seats.find(ticket);
    if (pass?.state === 'waiting') {
      pass.move('waiting');
      await this.seats.queue.next(pass);
      if (this.seats.queue.placeOf(pass)) pass.move('waiting', this.#doorway.limits.queue_grace_seconds);
    }
    if (pass?.state === 'waiting' || pass?.state === 'reserved') return this.#grantFor(pass);
    return this.#openRow() ? BAD_TICKET : UNAVAILABLE;
  }

  async attach(ticket: string, connection: Connection, received?: number): ReturnType<Door['attach']> {
    const pass = this.seats.find(ticket);
    if (received !== undefined) return pass && this.#usher.resume(pass, connection, received) ? undefined : BAD_TICKET;
    if (pass?.state !== 'reserved') return BAD_TICKET;
    pass.move('entering');
    const refusal = await this.#doorway.entries.run(pass);
    if (refusal ?? (connection.closed || pass.hasEnded)) {
      pass.end('dropped');
      return refusal ?? UNAVAILABLE;
    }
    this.seats.displaceFor(pass);
    pass.move('seated');
    if (this.#usher.seat(pass, connection)) return undefined;
    pass.end('dropped');
    return UNAVAILABLE;
  }

  release(ticket: string, evenIfHeld = false): void {
    const pass = this.seats.find(ticket);
    if (pass?.state === 'waiting' || pass?.state === 'reserved') pass.end('left');
    else if (evenIfHeld) pass?.waiveHold();
  }

  /** Runs the checks and issues a pass. Gives nothing to a client that only has to be told the way. */
  async #take({ request, address, exempt, identity }: Application, isOpenAdmission: boolean) {
    const { directory, checks, quotas, limits } = this.#doorway;
    const channel = this.#openRow();
    if (!channel) return UNAVAILABLE;
    const applicant: Applicant = { request, address, exempt, identity, channel, isOpenAdmission };

    const refusal = await screen(applicant, directory, checks);
    if (refusal) return refusal;

    // From here to the seat nothing waits, so no other join can come between.
    if (!this.#openRow()) return UNAVAILABLE;
    if (!quotas.passes.allows(applicant)) return TOO_MANY;
    const { via, queue } = request;
    const hasSeat = this.seats.hasSeatFor(applicant);
    // Nobody could present a ticket at an open port.
    if (via === 'tcp' && this.#usher.isOpen) return hasSeat ? undefined : FULL;
    if (!hasSeat && (!queue || this.seats.queue.size >= limits.queue_size)) return FULL;
    if (hasSeat && via === 'tcp' && !quotas.reservations.allows(applicant)) return TOO_MANY;
    return this.seats.issue(applicant);
  }

  #grantFor(pass: Pass): Grant {
    return { status: 1, ticket: pass.ticket, place: this.seats.queue.placeOf(pass) };
  }

  #openRow(): ChannelRow | undefined {
    const { directory } = this.#doorway;
    const channel = directory.channel(this.#claim.id);
    return channel && directory.isOpen(channel) && !this.#claim.isLost() ? channel : undefined;
  }
}
