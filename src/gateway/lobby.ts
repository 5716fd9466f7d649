import type { Caller } from '../http/index.js';
import { defineService } from '../plugins/index.js';

/** Gives the answer, which goes to the acknowledgement callback or else to an event of the same name. */
export type LobbyHandler = (request: unknown, caller: Caller) => unknown;

/** The gateway's Socket.IO events. */
export interface Lobby {
  /** Adds an event. It counts against the caller's rate like the built-in ones. */
  on(event: string, handler: LobbyHandler): () => void;
  /** How many sockets are connected. */
  readonly connections: number;
}

export const Lobby = defineService<Lobby>('lobby');
