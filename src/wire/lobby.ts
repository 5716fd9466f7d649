import type { ClosedNotice, Notice } from './notices.js';
import type { RoomFields, RoomList } from './rooms.js';

/** A channel as the server list shows it. */
export interface ListedChannel {
  id: string;
  ip: string;
  port: number;
  connections: number;
  max_connections: number;
  name: string;
}

/** The channels of each host, by the host's name. */
export type ServerList = Record<string, ListedChannel[]>;

/** Asks for a seat. The channel is named by `channel`, by `host` and `port`, or picked from `host_name` or `room`. */
export interface JoinRequest {
  channel?: string;
  host?: string;
  port?: number | string;
  host_name?: string;
  version?: string;
  token?: string;
  /** Answer with a ticket for the channel's TCP port, or for a plain WebSocket, instead of seating this socket. */
  via?: 'tcp' | 'websocket';
  /** Wait in line when the channel is full. */
  queue?: boolean;
  /** Hold the session for a while after a drop. */
  resumable?: boolean;
  /** Send notices as frames on Socket.IO too, so that a resume loses none. */
  notice_frames?: boolean;
  /** The client answers a `transfer` notice with its goodbye, so that its packets in flight are still handled. */
  confirms_transfers?: unknown;
  /** If the server ends the session during a drop, the refusal of the resume has `closed`. */
  explain_resume?: unknown;
  /** On Socket.IO, a `packet` event may hold part of a frame, so that a long one shows progress on a slow link. */
  split_packets?: unknown;
  /** Takes up an earlier pass: a place in the queue, a transfer or a held session. */
  ticket?: string;
  /** With `ticket`, to resume: how many bytes of the session have arrived. */
  received?: number;
  // With no channel or host, `room`, `private`, `code`, `fields`, `rejoin` and `match` ask for a room. They are not
  // typed here, since a request for a channel may have its own fields of those names.
  /** Anything else is for the admission checks of plugins, such as a password. */
  [field: string]: unknown;
}

/** Why a request for a seat was refused. */
export type RefusalReason =
  'version' | 'full' | 'auth' | 'banned' | 'rule' | 'limit' | 'request' | 'ticket' | 'unavailable';

/** What is wrong with a request about an account. */
export type AccountProblem =
  'bad_name' | 'name_taken' | 'bad_password' | 'wrong_password' | 'closed' | 'already_linked' | 'has_progress';

/** A login to an account. Its token serves for joins until it expires, or the password changes. */
export interface AccountLogin {
  id: string;
  /** As it was registered. */
  name: string;
  token: string;
  /** In ISO 8601. */
  expires: string;
}

/** Why a client is not let in. Its `message` is fit to show to a player. */
export interface Refusal {
  status: 0;
  reason: RefusalReason;
  message: string;
  /** With `version`: the versions that the channel takes. */
  accepted?: string[];
  /** With `version`: where to get one of them. */
  update_url?: string;
  /** With `banned`: when the ban ends, in ISO 8601. Left out if it is for good. */
  until?: string;
  /** With `limit`: the key of the limit on the client's address, if it was one of those. */
  limit?: string;
  /** For a request about an account: what the player can mend. */
  problem?: AccountProblem;
  /** With `ticket`, for a resume: why the server has ended that session. */
  closed?: Omit<ClosedNotice, 'type'>;
}

/** Builds a refusal, for an admission check or a verifier to return. */
export const refuse = (reason: RefusalReason, message: string): Refusal => ({ status: 0, reason, message });

export const malformed = (cause: string): Refusal => refuse('request', `The request is malformed: ${cause}`);

/** This socket is now in the channel. */
export interface Seated {
  status: 1;
  session: number;
  /** For a resumable session: what to resume with. A room is always named. */
  channel?: string;
  ticket?: string;
  /** Of a private room. */
  code?: string;
  /** After resuming: how many of the client's bytes the server has. */
  received?: number;
}

/** Connect to this address, and present the ticket there unless the channel is external. */
export interface Directed {
  status: 1;
  ip: string;
  port: number;
  ticket?: string;
  channel?: string;
  tls?: true;
  /** Of a private room. */
  code?: string;
}

/** Open this WebSocket, and present the ticket there. */
export interface DirectedToUrl {
  status: 1;
  ticket: string;
  url: string;
  channel: string;
  /** Of a private room. */
  code?: string;
}

/** What a request for a seat is answered with: a seat, an address to connect to, or a refusal. */
export type JoinAnswer = Seated | Directed | Refusal;

/** A place in a channel's queue. `channel` and `ticket` take it up again after a drop. */
export interface QueuePosition {
  /** 1 is next. */
  position: number;
  size: number;
  /** An estimate in seconds, or null until the queue has moved. */
  wait: number | null;
  channel: string;
  ticket: string;
}

export const CONNECTION_REFUSED = { message: '(999) Connection refused.', code: 999 } as const;

/** What a client sends. */
export interface ClientEvents {
  get_active_servers: (request?: object, answer?: (list: ServerList | Refusal) => void) => void;
  watch_servers: (request?: object, answer?: (list: ServerList | Refusal) => void) => void;
  get_rooms: (query: { room: string; fields?: RoomFields }, answer?: (list: RoomList | Refusal) => void) => void;
  watch_rooms: ClientEvents['get_rooms'];
  authenticate_client: (request: JoinRequest, answer?: (answer: JoinAnswer) => void) => void;
  packet: (frames: Uint8Array) => void;
}

/** What a client receives. */
export interface ServerEvents {
  get_active_servers: (list: ServerList) => void;
  get_rooms: (list: RoomList | Refusal) => void;
  authenticate_client: (answer: JoinAnswer) => void;
  server_error: (error: { message: string; code: number }) => void;
  queue_position: (place: QueuePosition) => void;
  packet: (frames: Uint8Array | ArrayBuffer) => void;
  notice: (notice: Notice) => void;
}
