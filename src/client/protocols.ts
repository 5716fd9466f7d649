import { addressDarkrift, darkrift, darkriftFrame, darkriftFraming, Distribution } from '../packets/index.js';
import { definePacket, featherFraming, isDarkriftFrame, SERVER_TAG, ServerSubject, t } from '../packets/index.js';
import type { Framing } from '../packets/index.js';
import { RealmgateError, type Notice } from '../wire/index.js';

/** Who a packet is for: the server's handlers, `all` (those and every client), the `others`, or one session. */
export type Recipient = 'server' | 'all' | 'others' | number;

/** A frame that is Realmgate's own, and not the game's. */
export type ControlMessage =
  | { type: 'echo' }
  | { type: 'entities' }
  | { type: 'answer' }
  | { type: 'left'; session: number }
  | { type: 'notice'; notice: Notice };

/** The client's side of a channel's protocol. Only `framing` is needed. */
export interface ClientProtocol {
  /** How the server's bytes divide into frames. */
  framing: Framing;
  /** Reads a frame that is Realmgate's own. For a frame of the game, it returns undefined. */
  signal?(frame: Uint8Array): ControlMessage | undefined;
  /** The session that sent a frame, or 0 for the server. */
  sender?(frame: Uint8Array): number;
  /** Addresses an encoded packet, in place. */
  address?(frame: Uint8Array, to: Recipient): void;
  /** Throws for a frame that the game may not send. */
  check?(frame: Uint8Array): void;
  /** A frame that the server sends back. It shows that the connection is alive and that all before it has arrived. */
  ping?: Uint8Array;
  /** A frame that says how many bytes the client has, so that the server need not keep them for a resume. */
  receipt?(received: number): Uint8Array;
  /** A frame that says what moment of the entities the client is drawing. */
  drawnTime?(time: number): Uint8Array;
  /** A frame that ends the session. */
  goodbye?: Uint8Array;
  /** Whether the server takes calls in it. */
  carriesCalls?: boolean;
}

const { left: LEFT, notice: NOTICE, ping: PING } = ServerSubject;

function noticeIn(json: Uint8Array): ControlMessage {
  const notice: unknown = JSON.parse(new TextDecoder().decode(json));
  if (typeof notice !== 'object' || notice === null || Array.isArray(notice))
    throw new RealmgateError('packet', 'A notice is not a JSON object.');
  return { type: 'notice', notice: notice as Notice };
}

/** Makes frames of the server's own tag whose body is a 48-bit integer. */
const countFrame = (subject: number) => (count: number) =>
  darkriftFrame(
    { tag: SERVER_TAG, subject },
    Uint8Array.from({ length: 6 }, (_, index) => Math.floor(count / 256 ** index) % 256),
  );

/** For channels with `protocol: darkrift`. */
export const darkriftChannel = (): ClientProtocol => ({
  framing: darkriftFraming,
  signal(frame) {
    if (darkrift.tag(frame) !== SERVER_TAG) return undefined;
    const subject = darkrift.subject(frame);
    if (subject === ServerSubject.entities) return { type: 'entities' };
    if (subject === ServerSubject.answer) return { type: 'answer' };
    if (subject === PING) return { type: 'echo' };
    if (subject === LEFT) return { type: 'left', session: darkrift.sender(frame) };
    return subject === NOTICE ? noticeIn(darkrift.body(frame)) : undefined;
  },
  sender: darkrift.sender,
  address(frame, to) {
    if (typeof to === 'number') addressDarkrift(frame, 0, Distribution.id, to);
    else addressDarkrift(frame, 0, Distribution[to], 0);
  },
  // A partial frame could swallow a ping, and the game's own ping would be echoed: the echoes would be miscounted.
  check(frame) {
    if (!isDarkriftFrame(frame)) throw new RealmgateError('packet', 'These bytes are not one whole DarkRift frame.');
    if (darkrift.tag(frame) === SERVER_TAG) throw new RealmgateError('packet', `Tag ${SERVER_TAG} is Realmgate's own.`);
  },
  ping: darkriftFrame({ tag: SERVER_TAG, subject: PING }),
  receipt: countFrame(ServerSubject.receipt),
  drawnTime: countFrame(ServerSubject.drawnTime),
  goodbye: darkriftFrame({ tag: SERVER_TAG, subject: LEFT }),
  carriesCalls: true,
});

/** For channels that write Feather frames. Over TCP, notices need the channel's `notice_header`. */
export function featherChannel(noticeHeader?: string): ClientProtocol {
  if (noticeHeader === undefined) return { framing: featherFraming };
  const packet = definePacket({ name: 'Notice', header: noticeHeader, fields: { json: t.bytes('rest') } });
  return {
    framing: featherFraming,
    signal(frame) {
      const notice = packet.tryDecode(frame);
      return notice && noticeIn(notice.json);
    },
  };
}
