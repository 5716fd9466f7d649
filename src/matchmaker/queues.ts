import { UNAVAILABLE } from '../admission/index.js';
import { overLimit, type Quota } from '../net/index.js';
import type { Parties, Party } from '../parties/index.js';
import type { Presence } from '../presence/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import { Group } from './group.js';
import { ModeQueue } from './mode-queue.js';
import { NO_MATCHMAKER, PLACE_LOST, waitingChannel } from './requests.js';
import type { Candidate, Entry, MatchGrant, QueueCalls, VacancyNotice } from './requests.js';
import { giveBack, type SeatingDeps } from './seating.js';
import type { MatchLimits, ModeSettings } from './settings.js';
import { Waiter, type WaiterDeps } from './waiter.js';

const REVIEW_MS = 1000;
/** A poll is held for longer as the crowd grows, so that there are no more than `perSecond` of them. */
const POLLS = { leastMs: 2000, mostMs: 10_000, perSecond: 2500 };

const FULL = refuse('full', 'Too many are waiting for a match. Try again shortly.');
const TOO_MANY = overLimit('match_places_per_address', 'Too many from your address are waiting for a match.');
const ASKED_AGAIN = refuse('request', 'A later request for a match has taken the place of this one.');
const CANCELLED = refuse('request', 'The wait for a match was cancelled.');
const MEMBER_LEFT = refuse('request', 'A member of your party has stopped waiting.');
const WENT_OFFLINE = refuse('request', 'A player has gone offline, and so the wait has ended.');
const PARTY_CHANGED = refuse('request', 'Your party has changed. Ask for the match again.');
const OTHER_MODE = refuse('request', "Your party's leader is waiting for another kind of match.");

export interface QueuesDeps extends SeatingDeps {
  limits: MatchLimits;
  /** The waiters of each address. */
  places: Quota;
  parties: Parties | undefined;
  presence: Presence | undefined;
  /** Whether any process still has this mode. */
  hasMode(name: string): Promise<boolean>;
}

const hasSameMembers = (a: Party | undefined, b: Party | undefined) => String(a?.members) === String(b?.members);

/**
 * Everyone who waits, for every mode. It is the singleton, so a player waits in one place only. It stores nothing: when
 * it starts again elsewhere, clients and running matches ask again.
 */
export class Queues implements QueueCalls {
  readonly byMode = new Map<string, ModeQueue>();
  readonly #byTicket = new Map<string, Waiter>();
  readonly #byPlayer = new Map<string, Waiter>();
  readonly #deps: QueuesDeps;
  readonly #waiterDeps: WaiterDeps;
  #stopHearingPresence?: () => void;

  constructor(deps: QueuesDeps) {
    this.#deps = deps;
    this.#waiterDeps = {
      graceMs: deps.limits.queue_grace_seconds * 1000,
      expire: (waiter) => this.leave(waiter.ticket),
      forget: (waiter) => this.#forget(waiter),
    };
    const review = setInterval(() => {
      for (const queue of this.byMode.values()) void this.#review(queue);
    }, REVIEW_MS);
    const stopHearingParties = deps.parties?.onChange((party, before) => this.#onPartyChange(party, before));
    deps.signal.addEventListener('abort', () => {
      clearInterval(review);
      stopHearingParties?.();
      this.#stopHearingPresence?.();
      for (const waiter of this.#byTicket.values()) this.#forget(waiter);
      for (const queue of this.byMode.values()) queue.stop();
    });
  }

  async enter(entry: Entry): Promise<MatchGrant | Refusal> {
    const { mode, host, asker, party, along } = entry;
    const { limits, places, signal } = this.#deps;
    const seat = await this.#unusedSeatOf(asker.player, mode.name);
    if (seat) return seat;
    if (signal.aborted) return NO_MATCHMAKER;
    const waiting = (party?.members ?? [asker.player]).flatMap((player) => this.#groupOf(player) ?? []);
    const seating = waiting.find((one) => one.seating !== undefined)?.seating;
    if (seating) return seating.then(() => this.enter(entry));

    const queue = this.#queueOf(mode, host);
    const kept = waiting.find((one) => one.queue === queue && hasSameMembers(one.party, party));
    const isLeaderElsewhere = party && party.leader !== asker.player && this.#groupOf(party.leader)?.queue;
    if (isLeaderElsewhere && isLeaderElsewhere !== queue) return OTHER_MODE;
    if (!kept && queue.waiting >= limits.queue_size) return FULL;
    if (!places.allows(asker.client)) return TOO_MANY;

    for (const other of waiting) if (other !== kept) other.end(ASKED_AGAIN);
    const group = kept ?? new Group(queue, party);
    for (const member of along) if (!group.waiterOf(member.player)) this.#add(member, group);
    const waiter = this.#add(asker, group);
    waiter.linger();
    return this.#answerFor(waiter);
  }

  poll(ticket: string): Promise<MatchGrant | Refusal> {
    const waiter = this.#byTicket.get(ticket);
    if (!waiter) return Promise.resolve(PLACE_LOST);
    const even = (1000 * waiter.group.queue.waiting) / POLLS.perSecond;
    return waiter.poll(Math.min(Math.max(even, POLLS.leastMs), POLLS.mostMs)).then(() => this.#answerFor(waiter));
  }

  pause(ticket: string): void {
    this.#byTicket.get(ticket)?.pause();
  }

  leave(ticket: string): void {
    const waiter = this.#byTicket.get(ticket);
    if (!waiter) return;
    const { outcome, group } = waiter;
    if (outcome?.status === 1) giveBack(this.#deps, waiter, outcome);
    this.#forget(waiter, CANCELLED);
    if (!outcome) group.end(MEMBER_LEFT);
  }

  cancel(player: string): boolean {
    const group = this.#groupOf(player);
    group?.end(CANCELLED);
    return group !== undefined;
  }

  setVacancy(notice: VacancyNotice): void {
    // A match keeps the settings that it began with, which may be out of date.
    (this.byMode.get(notice.mode.name) ?? this.#queueOf(notice.mode, notice.host)).setVacancy(notice);
  }

  #queueOf(mode: ModeSettings, host: string): ModeQueue {
    const queue = this.byMode.get(mode.name) ?? new ModeQueue(mode, host, this.#deps);
    queue.configure(mode, host);
    this.byMode.set(mode.name, queue);
    return queue;
  }

  #groupOf(player: string | undefined): Group | undefined {
    const waiter = player === undefined ? undefined : this.#byPlayer.get(player);
    return waiter?.outcome ? undefined : waiter?.group;
  }

  /** A player who asks again before taking their seat, as after a page refresh, gets that seat and no second match. */
  async #unusedSeatOf(player: string | undefined, mode: string): Promise<MatchGrant | undefined> {
    const { directory, admission } = this.#deps;
    const waiter = player === undefined ? undefined : this.#byPlayer.get(player);
    if (waiter?.outcome?.status !== 1) return undefined;
    const seat = waiter.outcome;
    if (waiter.group.queue.pool.settings.name !== mode) return void giveBack(this.#deps, waiter, seat);
    const row = directory.channel(seat.channel);
    return row && (await admission.wait(row, seat.ticket)).status === 1 ? seat : undefined;
  }

  #add(candidate: Candidate, group: Group): Waiter {
    const { places, parties, presence } = this.#deps;
    const { player, client, application } = candidate;
    const waiter = new Waiter(candidate, group, this.#waiterDeps);
    this.#byTicket.set(waiter.ticket, waiter);
    places.add(client, 1);
    if (player !== undefined) this.#byPlayer.set(player, waiter);
    if (player !== undefined && application && group.party) waiter.stopKeeping = parties?.keep(player);
    // Only from now on, since it has every process tell this one of every login.
    if (!application) this.#stopHearingPresence ??= presence?.onChange((id, where) => where ?? this.#onOffline(id));
    group.put(waiter)?.finish(ASKED_AGAIN);
    return waiter;
  }

  #answerFor({ outcome, group, ticket, candidate }: Waiter): MatchGrant | Refusal {
    const { queue } = group;
    const [channel, via] = [waitingChannel(queue.pool.settings.name), candidate.application?.request.via];
    return outcome ?? { status: 1, channel, ticket, via, place: queue.placeOf(group) };
  }

  #forget(waiter: Waiter, refusal = PLACE_LOST): void {
    const { player, client } = waiter.candidate;
    waiter.outcome ??= refusal;
    waiter.stop();
    waiter.stopKeeping?.();
    this.#byTicket.delete(waiter.ticket);
    this.#deps.places.add(client, -1);
    if (player !== undefined && this.#byPlayer.get(player) === waiter) this.#byPlayer.delete(player);
  }

  #onOffline(player: string): void {
    if (!this.#byPlayer.get(player)?.candidate.application) this.#groupOf(player)?.end(WENT_OFFLINE);
  }

  #onPartyChange(party: Party | undefined, before: Party | undefined): void {
    if (hasSameMembers(party, before)) return;
    for (const player of [...(before?.members ?? []), ...(party?.members ?? [])]) {
      const group = this.#groupOf(player);
      // A request that was made just after the change may have come before the news of it.
      const partyNow = party?.members.includes(player) ? party : undefined;
      if (group && !hasSameMembers(group.party, partyNow)) group.end(PARTY_CHANGED);
    }
  }

  /** Nobody is left waiting for a mode that has been unloaded, or for a host that is offline. */
  async #review(queue: ModeQueue): Promise<void> {
    queue.dropOldVacancies();
    if (queue.waiting === 0) return;
    const isOffline = this.#deps.directory.host(queue.host)?.is_offline === true;
    if (isOffline || !(await this.#deps.hasMode(queue.pool.settings.name)))
      for (const { owner } of queue.pool.places) owner.end(UNAVAILABLE);
  }
}
