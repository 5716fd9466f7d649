import { checkVersion, UNAVAILABLE, unavailableAt, type Admission, type Grant } from '../admission/index.js';
import type { ChannelRow, Directory } from '../directory/index.js';
import type { Caller } from '../http/index.js';
import type { MatchJoins } from '../matchmaker/index.js';
import type { RoomJoins } from '../rooms/index.js';
import { malformed, playUrl, refuse } from '../wire/index.js';
import type { Directed, DirectedToUrl, JoinRequest, QueuePosition, Refusal, RefusalReason } from '../wire/index.js';

/** A grant, and the channel that gave it. */
export interface Reservation extends Grant {
  channel: ChannelRow;
  /** Of a private room. */
  code?: string;
}

/** When no channel of a host will do, the client hears the earliest of these reasons. Any other ends the search. */
const BEST_REASON_FIRST: RefusalReason[] = ['full', 'rule', 'version', 'unavailable'];

const NO_SUCH_CHANNEL = refuse('unavailable', 'There is no such channel.');
const NO_SUCH_HOST = refuse('unavailable', 'There is no such host. Letter case counts in its name.');
const NO_TARGET = malformed('it needs channel, host and port, host_name, room or match.');

/** Never sent as a refusal. The client is treated as if the server were down, so that it tries again. */
export const STOPPING = refuse('unavailable', 'Realmgate is stopping.');

/** Finds the channel that a request means, and asks admission for a seat there. Socket.IO and HTTP share this. */
export class JoinRouter {
  readonly directory: Directory;
  readonly admission: Admission;
  readonly rooms: RoomJoins;
  readonly #matches: MatchJoins;
  readonly #stopping: AbortSignal;

  constructor(
    directory: Directory,
    admission: Admission,
    rooms: RoomJoins,
    matches: MatchJoins,
    stopping: AbortSignal,
  ) {
    this.rooms = rooms;
    this.#matches = matches;
    this.#stopping = stopping;
    this.directory = directory;
    this.admission = admission;
  }

  async reserve(request: JoinRequest, caller: Caller): Promise<Reservation | Refusal> {
    const answer = await this.#findAndReserve(request, caller);
    if (answer.status === 1 || !this.#stopping.aborted) return answer;
    // A ticket does not outlive its channel, so its holder gains nothing by trying again.
    return answer.reason === 'unavailable' && request.ticket === undefined ? STOPPING : answer;
  }

  #findAndReserve(request: JoinRequest, caller: Caller): Reservation | Refusal | Promise<Reservation | Refusal> {
    const banned = this.admission.checkAddress(caller.address);
    if (banned) return banned;
    const { channel: id, host, port, host_name, ticket, received } = request;
    const isByAddress = host !== undefined && port !== undefined;
    if (id === undefined && !isByAddress) {
      return ticket === undefined && (host_name !== undefined || host === undefined)
        ? this.#pickAndReserve(request, caller)
        : NO_TARGET;
    }
    const channel = id === undefined ? this.directory.find(host ?? '', Number(port), caller.name) : this.channel(id);
    if (!channel) return NO_SUCH_CHANNEL;
    if (ticket === undefined) return this.#reserveAt(channel, request, caller);
    const isResume = received !== undefined && !this.#isForMatch(channel.id);
    return isResume ? { status: 1, channel, ticket } : this.wait(channel, ticket, caller);
  }

  /** A channel, a room, or what stands in for one while a client waits for a match. */
  channel(id: string): ChannelRow | undefined {
    return this.directory.channel(id) ?? this.#matches.waitingRow(id);
  }

  #isForMatch(id: string): boolean {
    return this.#matches.waitingRow(id) !== undefined && !this.directory.channel(id);
  }

  /** Routes a request that leaves the choice of its channel to the server. */
  async #pickAndReserve(request: JoinRequest, caller: Caller): Promise<Reservation | Refusal> {
    if (request.host_name !== undefined) return this.#reserveAtHost(request.host_name, request, caller);
    const { address, exempt, forwarded } = caller;
    const application = { request, address, exempt, forwarded };
    if (request.match !== undefined && request.rejoin !== true)
      return this.#reservationOf(await this.#matches.reserve(application), caller);
    if (request.room === undefined && request.rejoin !== true) return NO_TARGET;
    return this.#reservationOf(await this.rooms.reserve(application), caller);
  }

  #reservationOf(grant: (Grant & { channel: string }) | Refusal, caller: Caller): Reservation | Refusal {
    if (grant.status === 0) return grant;
    const channel = this.channel(grant.channel);
    return channel ? this.#unlessBanned(channel, grant, caller) : UNAVAILABLE;
  }

  async wait(channel: ChannelRow, ticket: string, caller: Caller): Promise<Reservation | Refusal> {
    if (!this.#isForMatch(channel.id))
      return this.#unlessBanned(channel, await this.admission.wait(channel, ticket), caller);
    const answer = await this.#matches.wait(channel.id, ticket);
    // The place may well outlive this gateway.
    return answer.status === 0 && this.#stopping.aborted ? STOPPING : this.#reservationOf(answer, caller);
  }

  /** The client has dropped. If it waits for a match, it keeps its place, and is not matched until it is back. */
  pause(channel: string, ticket: string): void {
    if (this.#isForMatch(channel)) this.#matches.tell('pause', channel, ticket);
  }

  /** Gives up a ticket or a place in a queue. With `evenIfHeld`, a session is not held after a drop either. */
  release({ channel, ticket }: Pick<Reservation, 'channel' | 'ticket'>, evenIfHeld = false): void {
    if (ticket === undefined) return;
    if (this.#isForMatch(channel.id)) this.#matches.tell('leave', channel.id, ticket);
    else this.admission.release(channel, ticket, evenIfHeld);
  }

  async #reserveAt(channel: ChannelRow, request: JoinRequest, caller: Caller): Promise<Reservation | Refusal> {
    const { address, exempt, forwarded } = caller;
    return this.#unlessBanned(
      channel,
      await this.admission.reserve(channel, { request, address, exempt, forwarded }),
      caller,
    );
  }

  /** A ban may have come while admission was deciding. */
  #unlessBanned(channel: ChannelRow, grant: Grant | Refusal, caller: Caller): Reservation | Refusal {
    const banned = this.admission.checkAddress(caller.address);
    if (grant.status === 0) return banned ?? grant;
    if (banned) this.release({ ...grant, channel });
    return banned ?? { ...grant, channel };
  }

  /** Tries the host's channels, the one with most free seats first. It queues only once all of them are full. */
  async #reserveAtHost(host: string, request: JoinRequest, caller: Caller): Promise<Reservation | Refusal> {
    const { directory } = this;
    const freeSeats = ({ id, max_connections }: ChannelRow) => max_connections - directory.countOf(id);
    const own = directory.channels().filter((row) => row.parent === host);
    if (own.length === 0) return NO_SUCH_HOST;
    const channels = own.filter((row) => row.listed && directory.isOpen(row));
    const full: ChannelRow[] = [];
    let best = unavailableAt(directory.host(host));
    for (const channel of channels.sort((a, b) => freeSeats(b) - freeSeats(a))) {
      const answer =
        checkVersion(directory, channel, request.version) ??
        (await this.#reserveAt(channel, { ...request, queue: false }, caller));
      if (answer.status === 1 || !BEST_REASON_FIRST.includes(answer.reason)) return answer;
      if (answer.reason === 'full') full.push(channel);
      if (BEST_REASON_FIRST.indexOf(answer.reason) < BEST_REASON_FIRST.indexOf(best.reason)) best = answer;
    }
    // At random, so that the queues of a full host grow evenly with no gateway knowing their lengths.
    const toQueueAt = request.queue ? full[Math.floor(Math.random() * full.length)] : undefined;
    return toQueueAt ? this.#reserveAt(toQueueAt, request, caller) : best;
  }
}

/** The answer that sends a client to a channel's own port, or to the gateway's plain WebSocket. */
export function directionsTo(
  { channel, ticket, via, code }: Reservation,
  request: JoinRequest,
  caller: Caller,
  gatewayUrl: () => string,
): Directed | DirectedToUrl {
  const { id, ip, port, tls } = channel;
  if (ticket !== undefined && (request.via ?? via) === 'websocket')
    return { status: 1, ticket, url: playUrl(gatewayUrl(), id), channel: id, ...(code && { code }) };
  return {
    status: 1,
    ticket,
    ip: ip ?? caller.name,
    port,
    tls: tls || undefined,
    channel: ticket && id,
    ...(code && { code }),
  };
}

export const positionOf = ({ channel, ticket, place }: Reservation): QueuePosition | undefined =>
  place && ticket !== undefined ? { ...place, channel: channel.id, ticket } : undefined;
