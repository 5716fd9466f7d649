// The middle of a join, in order: `runChecks`, `reserve`, `wait` while in the queue, and `attach`.
import type { ChannelLease, ChannelRow, Directory } from '../directory/index.js';
import { overLimit, type ClientAddress } from '../net/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { Connection } from './connection.js';
import type { Hooks, Verdict } from './hooks.js';
import { Pass, type Applicant } from './pass.js';
import { BAD_TICKET, FULL, UNAVAILABLE, type Application, type Grant } from './seat-provider.js';
import { Seats, type AddressQuotas } from './seats.js';
import type { AdmissionLimits } from './settings.js';
import { checkVersion } from './versions.js';

/** The game's side of a channel, which runs the sessions of those who are let in. */
export interface SessionHost {
  /** Its TCP port takes clients with no ticket line. */
  readonly hasOpenPort: boolean;
  /** Says whether it has opened the connection. */
  startSession(pass: Pass, connection: Connection): boolean;
  /** Lets the ticket's session carry on from that byte, or says why it cannot. */
  resumeSession(ticket: string, connection: Connection, received: number): Refusal | undefined;
}

/** Says why an applicant who has passed the checks still may not have a seat. It runs in the step that takes one. */
export type EntryRule = (applicant: Applicant) => Refusal | undefined;

/** A grant for each member in order, or one refusal. `member` is the index of the one who was refused, if any was. */
export type GroupGrant = { status: 1; grants: Grant[] } | (Refusal & { member?: number });

export interface AdmissionDeps {
  directory: Directory;
  limits: AdmissionLimits;
  quotas: AddressQuotas;
  hooks: Hooks;
}

const RULE_UNCHECKED = refuse('rule', 'This channel has a rule, and its server has no plugin that can check it.');
const TOO_MANY_SEATS = overLimit('connections_per_address', 'Your address holds too many seats.');
const TOO_MANY_TICKETS = overLimit('reservations_per_address', 'Your address holds too many unused tickets.');
const NO_TICKETS = refuse('request', "That channel's port is open, and takes no tickets.");

/** An earlier attempt of a transferred client is still entering, and may yet fail. */
const isTransferEntering = (pass: Pass | undefined) => pass?.isTransfer === true && pass.state === 'entering';

function firstRefusal(answers: (Grant | Refusal | undefined)[]): GroupGrant | undefined {
  for (const [member, answer] of answers.entries()) if (answer?.status === 0) return { ...answer, member };
  return undefined;
}

/** It takes from an application only what a gateway or a transfer may say. */
export function applicantFor(channel: ChannelRow, application: Application, isOpenAdmission = false): Applicant {
  const { request, address, exempt, forwarded, identity, from } = application;
  return { request, address, exempt, forwarded, identity, from, channel, isOpenAdmission };
}

/** Every check that comes before a seat. They may be slow, and change nothing but the applicant. */
export function runChecks(applicant: Applicant, directory: Directory, hooks: Hooks): Verdict {
  const { channel, request, isOpenAdmission } = applicant;
  const { login, checks } = hooks;
  const steps = [login.identify, ...checks, login.authorize];
  if ((channel.rule ?? directory.host(channel.parent)?.rule ?? null) !== null) steps.push(requireRuled);
  return (
    (isOpenAdmission ? undefined : checkVersion(directory, channel, request.version)) ?? hooks.run(applicant, steps)
  );
}

const requireRuled = ({ ruled }: Applicant) => (ruled ? undefined : RULE_UNCHECKED);

/**
 * Reserves a seat for an applicant who has passed the checks, in the channel that `choose` gives. Nothing waits between
 * the choice and the seat, and nothing is chosen for an address that is over its limits.
 */
export async function reserveWhereChosen(
  applicant: Applicant,
  { passes, reservations }: AddressQuotas,
  choose: () => ChannelAdmission | Refusal,
): Promise<(Grant & { channel: string }) | Refusal> {
  const needsTicket = applicant.request.via !== undefined;
  for (let turn; needsTicket && (turn = reservations.whenFree(applicant));) await turn;
  if (!passes.allows(applicant)) return TOO_MANY_SEATS;
  if (needsTicket && !reservations.allows(applicant)) return TOO_MANY_TICKETS;
  const chosen = choose();
  return chosen instanceof ChannelAdmission ? chosen.reserveChecked(applicant) : chosen;
}

/** Lets clients into one channel that this process runs. `SeatProvider` describes its calls. */
export class ChannelAdmission {
  readonly seats: Seats;
  /** The channel is closing, and gives out no more seats. */
  isClosing = false;
  /** It applies to those who ask for this channel themselves, and not to transfers and groups. */
  entryRule?: EntryRule;
  /** The passes of transfers from this channel's last owner, until they are prepared. */
  readonly #handed: Pass[] = [];
  readonly #lease: ChannelLease;
  readonly #sessions: SessionHost;
  readonly #deps: AdmissionDeps;

  constructor(lease: ChannelLease, sessions: SessionHost, deps: AdmissionDeps) {
    this.#lease = lease;
    this.#sessions = sessions;
    this.#deps = deps;
    this.seats = new Seats(deps.limits, deps.quotas, (count) => lease.setCount(count));
  }

  get isOpen(): boolean {
    return this.#openRow() !== undefined;
  }

  async reserve(application: Application, entryRule = this.entryRule): Promise<Grant | Refusal> {
    const issued = await this.#issuePass(application, false, entryRule);
    if (!(issued instanceof Pass)) return issued ?? { status: 1 };
    return issued.isTransfer ? this.#prepareTransfer(issued) : this.#grantFor(issued);
  }

  /** Gives nothing to a client that needs no pass, and only has to be told the port. */
  async #issuePass(
    application: Application,
    isOpenAdmission: boolean,
    entryRule?: EntryRule,
  ): Promise<Pass | Refusal | undefined> {
    const { directory, hooks, quotas, limits } = this.#deps;
    const { request, from } = application;
    const channel = this.#openRow();
    if (!channel) return UNAVAILABLE;
    const applicant = applicantFor(channel, application, isOpenAdmission);

    const refusal = await runChecks(applicant, directory, hooks);
    if (refusal) return refusal;

    const { via, queue } = request;
    const goesToOpenPort = via === 'tcp' && this.#sessions.hasOpenPort;
    // The game asks for a transfer, and its client counts against its address already.
    const isLimited = from === undefined;
    const needsTicket = isLimited && via !== undefined && !goesToOpenPort;
    // A crowd behind one address takes turns at that address's few tickets.
    for (let turn; needsTicket && this.seats.hasSeatFor(applicant) && (turn = quotas.reservations.whenFree(applicant));)
      await turn;

    // From here to the seat nothing waits, so no other join can come between.
    if (!this.#openRow()) return UNAVAILABLE;
    const keptOut = isLimited ? entryRule?.(applicant) : undefined;
    if (keptOut) return keptOut;
    if (isLimited && !quotas.passes.allows(applicant)) return TOO_MANY_SEATS;
    const hasSeat = this.seats.hasSeatFor(applicant);
    if (goesToOpenPort) return hasSeat ? undefined : FULL;
    if (!hasSeat && (!queue || this.seats.queue.size >= limits.queue_size)) return FULL;
    if (needsTicket && hasSeat && !quotas.reservations.allows(applicant)) return TOO_MANY_TICKETS;
    return this.seats.issue(applicant);
  }

  /** The last step of `reserveWhereChosen`. */
  reserveChecked(applicant: Applicant): (Grant & { channel: string }) | Refusal {
    const channel = this.#openRow();
    if (!channel) return UNAVAILABLE;
    if (!this.seats.hasSeatFor(applicant)) return FULL;
    return { ...this.#grantFor(this.seats.issue(Object.assign(applicant, { channel }))), channel: channel.id };
  }

  async reserveGroup(applications: Application[]): Promise<GroupGrant> {
    const { directory, hooks } = this.#deps;
    const channel = this.#openRow();
    if (!channel) return UNAVAILABLE;
    if (this.#sessions.hasOpenPort && applications.some(({ request }) => request.via === 'tcp')) return NO_TICKETS;
    const group = applications.map((application) => applicantFor(channel, application));
    const refusal = firstRefusal(await Promise.all(group.map(async (one) => runChecks(one, directory, hooks))));
    if (refusal) return refusal;

    // From here to the last seat nothing waits.
    if (!this.#openRow()) return UNAVAILABLE;
    if (!this.seats.hasSeatsFor(group)) return FULL;
    const passes = group.map((applicant) => this.seats.issue(applicant));
    for (const pass of passes) this.seats.reserveAfterWait(pass);

    const prepared = await Promise.all(
      passes.map(async (pass) => (pass.isTransfer ? this.#prepareTransfer(pass) : undefined)),
    );
    const failure = firstRefusal(prepared) ?? (passes.some((pass) => pass.hasEnded) ? UNAVAILABLE : undefined);
    if (failure) for (const pass of passes) pass.end('dropped');
    return failure ?? { status: 1, grants: passes.map((pass) => this.#grantFor(pass)) };
  }

  async wait(ticket: string): Promise<Grant | Refusal> {
    const pass = this.seats.find(ticket);
    if (pass?.state === 'waiting') {
      // The place has no deadline while someone waits on it.
      pass.move('waiting');
      await this.seats.queue.next(pass);
      if (this.seats.queue.placeOf(pass)) pass.move('waiting', this.#deps.limits.queue_grace_seconds);
    }
    if (pass?.state === 'waiting' || pass?.state === 'reserved') return this.#grantFor(pass);
    return this.#openRow() && !isTransferEntering(pass) ? BAD_TICKET : UNAVAILABLE;
  }

  async attach(ticket: string, connection: Connection, received?: number): Promise<Refusal | undefined> {
    if (received !== undefined) return this.#sessions.resumeSession(ticket, connection, received);
    const pass = this.seats.find(ticket);
    if (pass?.state !== 'reserved') return isTransferEntering(pass) ? UNAVAILABLE : BAD_TICKET;

    pass.move('entering');
    const { hooks } = this.#deps;
    // A transfer has run plugins' `enter` hooks already, in `#prepareTransfer`.
    const steps = pass.isTransfer ? [hooks.login.load] : [...hooks.entries, hooks.login.load];
    const refusal = (await hooks.run(pass, steps)) ?? (connection.closed || pass.hasEnded ? UNAVAILABLE : undefined);
    if (refusal) {
      // A transferred client has no seat to go back to, so it may try again after a drop or an outage.
      if (pass.isTransfer && refusal.reason === 'unavailable') this.#reserveForTransfer(pass);
      else pass.end('dropped');
      return refusal;
    }

    this.seats.endOtherSessionsOf(pass);
    pass.move('seated');
    if (this.#sessions.startSession(pass, connection)) return undefined;
    pass.end('dropped');
    return UNAVAILABLE;
  }

  /** Reserves and attaches in one go, for a client that came straight to an open port. */
  async attachWithoutTicket(client: ClientAddress, connection: Connection): Promise<Refusal | undefined> {
    const issued = await this.#issuePass({ ...client, request: {} }, true);
    return issued instanceof Pass ? this.attach(issued.ticket, connection) : issued;
  }

  release(ticket: string, evenIfHeld = false): void {
    const pass = this.seats.find(ticket);
    if (pass?.state === 'waiting' || pass?.state === 'reserved') pass.end('left');
    else if (evenIfHeld) pass?.waiveHold();
  }

  /** Makes again the passes that the channel's last owner had. Their checks have been run there. */
  takeHandedPasses(passes: { ticket: string; applicant: Omit<Applicant, 'channel'> }[]): void {
    const channel = this.#deps.directory.channel(this.#lease.id);
    if (!channel) return;
    for (const { ticket, applicant } of passes) {
      if (applicant.from === undefined) this.seats.issue({ ...applicant, channel }, ticket);
      else this.#handed.push(this.seats.keepSeat({ ...applicant, channel }, ticket));
    }
  }

  prepareHandedPasses(): Promise<unknown> {
    return Promise.all(this.#handed.splice(0).map((pass) => this.#prepareTransfer(pass)));
  }

  /** Applies a change to the channel's row. */
  refresh(): void {
    const channel = this.#openRow();
    if (channel) this.seats.resize(channel.max_connections);
    else this.seats.emptyQueue();
  }

  /** Runs while the old session goes on, so that a refusal leaves the player there. */
  async #prepareTransfer(pass: Pass): Promise<Grant | Refusal> {
    const { hooks } = this.#deps;
    pass.move('entering');
    const refusal =
      (await hooks.run(pass, [...hooks.entries, hooks.login.prepare])) ?? (pass.hasEnded ? UNAVAILABLE : undefined);
    if (refusal) pass.end('dropped');
    else this.#reserveForTransfer(pass);
    return refusal ?? this.#grantFor(pass);
  }

  /** The client may first have to resume its old session, to hear of the ticket at all. */
  #reserveForTransfer(pass: Pass): void {
    const { resume_seconds, ticket_seconds } = this.#deps.limits;
    pass.move('reserved', resume_seconds + ticket_seconds);
  }

  #grantFor(pass: Pass): Grant {
    return { status: 1, ticket: pass.ticket, via: pass.applicant.request.via, place: this.seats.queue.placeOf(pass) };
  }

  /** The channel's row, but only while the channel takes clients. */
  #openRow(): ChannelRow | undefined {
    const { directory } = this.#deps;
    const channel = directory.channel(this.#lease.id);
    return channel && directory.isOpen(channel) && !this.isClosing && !this.#lease.isLost() ? channel : undefined;
  }
}
