import type { ChannelRow, ChannelLease, Directory } from '../directory/index.js';
import { overLimit, type Origin } from '../net/index.js';
import type { Refusal } from '../wire/index.js';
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
  /** Lets the ticket's session carry on from that byte, or says why it cannot. */
  resume(ticket: string, connection: Connection, received: number): Refusal | undefined;
}

/** What the local doors of a process share. */
export interface Doorway {
  directory: Directory;
  limits: AdmissionLimits;
  quotas: Quotas;
  hooks: Hooks;
}

const TOO_MANY_SEATS = overLimit('connections_per_address', 'Your address holds too many seats.');
const TOO_MANY_TICKETS = overLimit('reservations_per_address', 'Your address holds too many unused tickets.');

/** An earlier attempt of a transferred client is still entering, and may yet fail. */
const isArriving = (pass: Pass | undefined) => pass?.isTransfer === true && pass.state === 'entering';

/** The door of one channel that this process runs: check, take a seat, enter. */
export class LocalDoor {
  readonly seats: Seats;
  /** The channel is closing, and gives out no more seats. */
  isClosing = false;
  readonly #claim: ChannelLease;
  readonly #usher: Usher;
  readonly #doorway: Doorway;

  constructor(claim: ChannelLease, usher: Usher, doorway: Doorway) {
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
    if (!(taken instanceof Pass)) return taken ?? { status: 1 };
    return taken.isTransfer ? this.#prepareTransfer(taken) : this.#grantFor(taken);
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
    return this.#openRow() && !isArriving(pass) ? BAD_TICKET : UNAVAILABLE;
  }

  async attach(ticket: string, connection: Connection, received?: number): ReturnType<Door['attach']> {
    if (received !== undefined) return this.#usher.resume(ticket, connection, received);
    const pass = this.seats.find(ticket);
    if (pass?.state !== 'reserved') return isArriving(pass) ? UNAVAILABLE : BAD_TICKET;
    pass.move('entering');
    const refusal =
      (await this.#doorway.hooks.enter(pass)) ?? (connection.closed || pass.hasEnded ? UNAVAILABLE : undefined);
    if (refusal) {
      // A transferred client has no seat to go back to, so it may try again after a drop or an outage.
      if (pass.isTransfer && refusal.reason === 'unavailable') this.#reserveForTransfer(pass);
      else pass.end('dropped');
      return refusal;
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
  async #take(application: Application, isOpenAdmission: boolean) {
    const { directory, hooks, quotas, limits } = this.#doorway;
    const { request, address, exempt, forwarded, identity, from } = application;
    const channel = this.#openRow();
    if (!channel) return UNAVAILABLE;
    const applicant: Applicant = { request, address, exempt, forwarded, identity, from, channel, isOpenAdmission };

    const refusal = await screen(applicant, directory, hooks);
    if (refusal) return refusal;

    const { via, queue } = request;
    // The game asks for a transfer, and its client counts against its address already.
    const isLimited = from === undefined;
    const needsTicket = isLimited && via === 'tcp' && !this.#usher.isOpen;
    // A crowd behind one address takes turns at that address's few tickets.
    for (let turn; needsTicket && this.seats.hasSeatFor(applicant) && (turn = quotas.reservations.whenFree(applicant));)
      await turn;

    // From here to the seat nothing waits, so no other join can come between.
    if (!this.#openRow()) return UNAVAILABLE;
    if (isLimited && !quotas.passes.allows(applicant)) return TOO_MANY_SEATS;
    const hasSeat = this.seats.hasSeatFor(applicant);
    // Nobody could present a ticket at an open port.
    if (via === 'tcp' && this.#usher.isOpen) return hasSeat ? undefined : FULL;
    if (!hasSeat && (!queue || this.seats.queue.size >= limits.queue_size)) return FULL;
    if (needsTicket && hasSeat && !quotas.reservations.allows(applicant)) return TOO_MANY_TICKETS;
    return this.seats.issue(applicant);
  }

  async #prepareTransfer(pass: Pass): ReturnType<Door['admit']> {
    pass.move('entering');
    const refusal = (await this.#doorway.hooks.prepareTransfer(pass)) ?? (pass.hasEnded ? UNAVAILABLE : undefined);
    if (refusal) pass.end('dropped');
    else this.#reserveForTransfer(pass);
    return refusal ?? this.#grantFor(pass);
  }

  /** The client may first have to resume its old session, to hear of the ticket at all. */
  #reserveForTransfer(pass: Pass): void {
    const { resume_seconds, ticket_seconds } = this.#doorway.limits;
    pass.move('reserved', resume_seconds + ticket_seconds);
  }

  #grantFor(pass: Pass): Grant {
    return { status: 1, ticket: pass.ticket, place: this.seats.queue.placeOf(pass) };
  }

  #openRow(): ChannelRow | undefined {
    const { directory } = this.#doorway;
    const channel = directory.channel(this.#claim.id);
    return channel && directory.isOpen(channel) && !this.isClosing && !this.#claim.isLost() ? channel : undefined;
  }
}
