import type { CloseReason, Notice } from '../wire/index.js';
import type { Refused } from './refused.js';

/** `joining` and `queued` are without a seat. A client that changes channel is `seated` until it is admitted. */
export type ClientState = 'lobby' | 'joining' | 'queued' | 'seated' | 'resuming';

/** A player with no account. The token is the only way back to them, so keep it. */
export interface Guest {
  id: string;
  token: string;
}

/** The client's place in a channel. */
export interface Seat {
  /** Its number in the channel, by which other clients know it. */
  session: number;
  /** Unknown only to a client that is not resumable and did not join by the channel's id. */
  channel: string | undefined;
  /** Of a private room: what others join it with. */
  code?: string;
  external?: undefined;
}

/** The channel is someone else's server, and the game connects to it by its own means. */
export interface External {
  external: { ip: string; port: number };
  session?: undefined;
  channel?: undefined;
  code?: undefined;
}

/** How a session ended. */
export interface Ending {
  reason: CloseReason;
  message: string;
  /** How many of the last frames that were sent may not have arrived. All before them did. */
  unconfirmed: number;
}

type NoticeEvents = { [N in Exclude<Notice, { type: 'closed' }> as N['type']]: [notice: N] };

/** Each event and what its handlers get. A notice is also an event of its own `type`. */
export interface ClientEventMap extends NoticeEvents {
  state: [state: ClientState];
  /** `position` 1 is next. `wait` is an estimate in seconds, or null until the queue has moved. */
  queue: [place: { channel: string; position: number; size: number; wait: number | null }];
  /** An attempt to join or resume has failed, and the next follows after this many milliseconds. */
  retry: [retry: { delay: number; cause: Refused }];
  /** The channel has been silent for two seconds or the connection has dropped, or that is over. */
  stalled: [isStalled: boolean];
  /** Each `joined` is followed by one `closed`, before the next. */
  joined: [seat: Seat];
  closed: [ending: Ending];
  notice: [notice: Notice];
  /** Another session has left the channel. */
  left: [session: number];
  /** Every frame of the game, declared or not. Copy it to keep it. */
  frame: [frame: Uint8Array, from: number];
  /** A frame did not fit its packet, or a transfer failed. With no handler, it goes to the console. */
  error: [error: Error];
}

export const EVENT_NAMES = Object.keys({
  state: 0,
  queue: 0,
  retry: 0,
  stalled: 0,
  joined: 0,
  closed: 0,
  notice: 0,
  left: 0,
  frame: 0,
  error: 0,
  announcement: 0,
  drain: 0,
  drain_cancelled: 0,
  transfer: 0,
  red_points: 0,
  party: 0,
  party_invitation: 0,
} satisfies Record<keyof ClientEventMap, 0>);

export type Emit = <Event extends keyof ClientEventMap>(event: Event, ...values: ClientEventMap[Event]) => void;
