import type { Directed, JoinRequest, Notice, QueuePosition, Refusal, Seated, RoomQuery } from '../wire/index.js';
import type { ClientSettings } from './options.js';

/** The cause of a failure, where the platform tells none that a player could read. */
export const CLOSED = 'the connection failed or was closed';

/** What a connection receives: bytes of the stream, a notice beside the stream, or word that it has dropped. */
export type Inbound = Uint8Array | Notice | 'dropped';

/** Keeps what a connection receives until the session starts to read. */
export class InboundQueue {
  #waiting: Inbound[] = [];
  #receive = (item: Inbound): void => void this.#waiting.push(item);

  readonly push = (item: Inbound): void => this.#receive(item);

  read(take: (item: Inbound) => void): void {
    this.#receive = take;
    for (const item of this.#waiting.splice(0)) take(item);
  }
}

/** A connection to a seat. It is never used for a second session, so no byte can reach the wrong one. */
export interface ClientConnection {
  readonly welcome: Seated;
  /** Where a resume goes, if not through the gateway. */
  readonly address?: Directed;
  readonly inbound: InboundQueue;
  /** Bytes that have been written and are known to be still in this process. */
  readonly backlog: number;
  write(bytes: Uint8Array): void;
  /** Closes once what was written has gone, and gives up the seat where the transport can say so. */
  end(): void;
  destroy(): void;
}

/** One attempt to get a seat. */
export interface JoinAttempt {
  request: JoinRequest;
  /** From an earlier connection of the same session. */
  address?: Directed;
  /** Gives up the attempt. It has no effect once there is a connection. */
  signal: AbortSignal;
  /** Whether it was given up because no answer came in time. */
  hasExpired(): boolean;
  /** The server has given a ticket. A later attempt presents it again, and so keeps its place. */
  onTicket(claim: { channel: string; ticket: string; code?: string }): void;
  /** With `isPolled`, the next position is due in a few seconds. Otherwise it comes only if it differs. */
  onQueue(place: QueuePosition, isPolled: boolean): void;
}

/** Makes one attempt. It resolves with the server's answer, and rejects if there was none. */
export type Transport = (
  settings: ClientSettings,
  attempt: JoinAttempt,
) => Promise<ClientConnection | Directed | Refusal>;

/** Follows the server list, or with `rooms` a list of rooms, on one connection, until the returned function is called. Call that after `onLost` too. */
export type ListSource = (
  settings: ClientSettings,
  onList: (list: unknown) => void,
  onLost: (cause: unknown) => void,
  rooms?: RoomQuery,
) => () => void;
