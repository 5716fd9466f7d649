/** Why the server ended a session. A plugin may give a reason of its own. */
export type CloseReason =
  | 'left'
  | 'dropped'
  | 'kicked'
  | 'banned'
  | 'replaced'
  | 'drained'
  | 'transferred'
  | 'stopping'
  | 'unavailable'
  | 'limit'
  | 'slow'
  | 'protocol'
  | (string & {});

export interface ClosedNotice {
  type: 'closed';
  reason: CloseReason;
  message: string;
}

export interface TransferNotice {
  type: 'transfer';
  channel: string;
  ticket: string;
  ip: string | null;
  port: number;
  tls?: true;
  /** For a session on a plain WebSocket: where to present the ticket. */
  url?: string;
}

/** Two or more players who move and queue together. */
export interface Party {
  readonly id: string;
  readonly leader: string;
  /** Players' ids, the leader's among them, in the order in which they joined. */
  readonly members: readonly string[];
}

/** An invitation to a party has begun, and lasts for `seconds`. With 0, it has ended. Both players are told. */
export interface InvitationNotice {
  type: 'party_invitation';
  from: string;
  to: string;
  seconds: number;
}

/** Realmgate's own messages to a seated client. */
export type Notice =
  | ClosedNotice
  | { type: 'announcement'; message: string }
  | { type: 'drain'; seconds: number; message: string }
  | { type: 'drain_cancelled' }
  | TransferNotice
  | { type: 'party'; party: Party | null }
  | InvitationNotice
  | { type: 'red_points'; points: Record<string, number> };
