import type { Directed, JoinRequest, Notice, QueuePosition, Refusal, Seated } from '../wire/index.js';
import type { Settings } from './options.js';

/** What comes over a link. */
export type Arrival = Uint8Array | Notice | 'dropped';

/** What arrives on a link, kept until the session is ready for it. */
export class Arrivals {
  #early: Arrival[] = [];
  #take = (arrival: Arrival): void => void this.#early.push(arrival);

  readonly push = (arrival: Arrival): void => this.#take(arrival);

  read(take: (arrival: Arrival) => void): void {
    this.#take = take;
    for (const arrival of this.#early.splice(0)) take(arrival);
  }
}

/** One connection with a seat on it. A link never carries a second session, so no byte can land in the wrong one. */
export interface Link {
  readonly welcome: Seated;
  /** Where a resume goes, if not through the gateway. */
  readonly address?: Directed;
  readonly arrivals: Arrivals;
  /** Bytes that have been written and are known to be still in this process. */
  readonly backlog: number;
  write(bytes: Uint8Array): void;
  /** Closes once what was written has gone, and gives up the seat where the transport can say so. */
  end(): void;
  destroy(): void;
}

/** One attempt to get a seat. */
export interface Attempt {
  request: JoinRequest;
  /** From an earlier link of the same session. */
  address?: Directed;
  /** Gives up the attempt. It has no effect once there is a link. */
  signal: AbortSignal;
  /** The server has given a ticket, by which a later attempt can carry on. */
  onTicket(claim: { channel: string; ticket: string }): void;
  /** With `isPolled`, the next position is due in a few seconds. Otherwise it comes only if it differs. */
  onQueue(place: QueuePosition, isPolled: boolean): void;
}

/** Gives the server's answer, and rejects if there was none. */
export type Transport = (settings: Settings, attempt: Attempt) => Promise<Link | Directed | Refusal>;
