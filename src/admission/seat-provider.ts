import type { ChannelRow, Directory } from '../directory/index.js';
import type { ClientAddress } from '../net/index.js';
import { refuse, type JoinRequest, type QueuePosition, type Refusal } from '../wire/index.js';
import type { Connection } from './connection.js';

/** Who a client has proved to be. */
export interface Identity {
  id: string;
  claims: Record<string, unknown>;
  guest?: boolean;
  /** The account that it has logged in to. `generation` counts its passwords, and `login` tells its logins apart. */
  account?: { name: string; generation: number; login: string };
  /** Its id at the login service, if it has been linked to a guest and so has that guest's id. */
  subject?: string;
}

/** One client's request for a seat. It is plain data, so it can travel to the channel's owner. */
export interface Application extends ClientAddress {
  /** As the client sent it. */
  request: JoinRequest;
  /** Set by a check, or brought along by a transfer. Never taken from the client. */
  identity?: Identity;
  /** For a transfer: the id of the channel that the client is leaving. */
  from?: string;
}

/** A yes. It has no ticket for an external channel or an open port, and it has a `place` while it is in the queue. */
export interface Grant {
  status: 1;
  ticket?: string;
  /** As the first request had it, since one that only asks about its ticket need not repeat it. */
  via?: JoinRequest['via'];
  place?: Pick<QueuePosition, 'position' | 'size' | 'wait'>;
}

/** Gives out a channel's seats. Local, remote and external channels each have a provider. No call rejects. */
export interface SeatProvider {
  /** Runs the checks, and then takes a seat or a place in the queue. */
  reserve(channel: ChannelRow, application: Application): Promise<Grant | Refusal>;
  /**
   * Answers when the pass has a seat, is refused, or has waited a few seconds more. A place in the queue is kept while
   * someone waits on it, and for a grace period after.
   */
  wait(channel: ChannelRow, ticket: string): Promise<Grant | Refusal>;
  /** Seats a reserved pass, or with `received`, resumes a session. Gives nothing once it has opened the connection. */
  attach(channel: ChannelRow, ticket: string, connection: Connection, received?: number): Promise<Refusal | undefined>;
  /** Gives up a pass that is not seated, and with `evenIfHeld`, a session's right to be resumed. */
  release(channel: ChannelRow, ticket: string, evenIfHeld?: boolean): void;
}

export const UNAVAILABLE = Object.freeze(refuse('unavailable', 'This channel is not available.'));
/** For a client of a host that takes no new players. An operator who has switched it off may have left a message. */
export const unavailableAt = (host: ReturnType<Directory['host']>): Refusal =>
  host?.is_offline && host.message ? refuse('unavailable', host.message) : UNAVAILABLE;
export const FULL = Object.freeze(refuse('full', 'This channel is full.'));
export const BAD_TICKET = Object.freeze(refuse('ticket', 'This ticket is unknown, used or expired. Join afresh.'));

/** The provider for channels that this process cannot reach. */
export const NO_SEATS: SeatProvider = {
  reserve: () => Promise.resolve(UNAVAILABLE),
  wait: () => Promise.resolve(UNAVAILABLE),
  attach: () => Promise.resolve(UNAVAILABLE),
  release: () => undefined,
};
