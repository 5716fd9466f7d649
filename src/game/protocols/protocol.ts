import type { Framing } from '../../packets/index.js';
import type { Notice } from '../../wire/index.js';
import type { ChannelConfig } from '../settings.js';

/**
 * Where a client's frame goes: to the server's handlers, to `all` (clients and handlers), to the `others`, to the
 * session with this id, or `nowhere`. `goodbye` reaches the handlers and then ends the session, and a `ping` goes
 * straight back to its sender. A `receipt` is DarkRift's word of how much the client has read, a `call` is its
 * request for an answer, and `drawnTime` says what moment of the entities it is drawing.
 */
export type FrameTarget =
  'server' | 'all' | 'others' | number | 'nowhere' | 'goodbye' | 'ping' | 'receipt' | 'call' | 'drawnTime';

/** How a channel talks. Only `framing` is needed. */
export interface Protocol {
  framing: Framing;
  /** Says where a frame goes, and may stamp its true sender on it. Left out, all frames go to the server. */
  route?(frame: Uint8Array, sender: number): FrameTarget;
  /** The text of a frame, for `onLine`. */
  line?(frame: Uint8Array): string;
  /** Addresses an encoded packet, in place, from the server to one session or to many. */
  address?(frame: Uint8Array, to: number | undefined): void;
  /** What the server says first on an open channel: to a new session, or with no id, to one that it refuses. */
  greet?(id: number | undefined): Uint8Array;
  notice?(notice: Notice, to: number): Uint8Array | undefined;
  /** Tells the others that a session has left. */
  left?(id: number): Uint8Array;
  /** Tells a client that the server is closing its connection. */
  closing?(id: number): Uint8Array;
}

export type ProtocolFactory = (channel: ChannelConfig) => Protocol;
