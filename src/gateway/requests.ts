import { z } from 'zod';
import { faultsOf } from '../plugins/index.js';
import { parseRoomQuery } from '../rooms/index.js';
import {
  malformed,
  ROOMS_PATH,
  type JoinRequest,
  type Refusal,
  type RefusalReason,
  type RoomQuery,
} from '../wire/index.js';

/** A session keeps its request, so this bounds what a client can make the server hold. */
export const REQUEST_BYTES = 16 * 1024;
/** Whatever writes a request again, to another process or in an answer, does so by recursion. */
const REQUEST_DEPTH = 32;
/** For a request that is kept. Parsed, a tiny value such as `{}` takes twenty times its bytes. */
const REQUEST_VALUES = 1024;

export const TOO_LARGE = `it is over ${REQUEST_BYTES} bytes`;

const STATUS: Record<RefusalReason, number> = {
  request: 400,
  auth: 401,
  banned: 403,
  rule: 403,
  version: 403,
  full: 409,
  ticket: 410,
  limit: 429,
  unavailable: 503,
};

/** The HTTP status of a refusal. A plugin written in JavaScript may give a reason of its own. */
export const statusOf = ({ reason }: Refusal): number => (Object.hasOwn(STATUS, reason) ? STATUS[reason] : 403);

const joinRequest = z
  .looseObject({
    channel: z.string(),
    host: z.string(),
    port: z.union([z.int(), z.string().regex(/^\s*\d{1,5}\s*$/)], 'Expected a port number'),
    host_name: z.string(),
    version: z.string().max(100),
    token: z.string(),
    via: z.enum(['tcp', 'websocket']),
    queue: z.boolean(),
    resumable: z.boolean(),
    notice_frames: z.boolean(),
    ticket: z.string().max(100),
    received: z.int().min(0),
  })
  .partial();

/** Serialisers such as Unity's write null or "" for a field that was never set. */
function withoutBlanks(request: unknown): unknown {
  if (typeof request !== 'object' || request === null || !Object.values(request).some(isBlank)) return request;
  return Object.fromEntries(Object.entries(request).filter(([, value]) => !isBlank(value)));
}

const isBlank = (value: unknown) => value === null || value === '';

/** Bytes are refused before they are spelt out, since one attachment can be referred to any number of times. */
function flawIn(value: unknown, room: { values: number }, depth = 0): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (value instanceof Uint8Array) return 'it holds binary data';
  if (depth === REQUEST_DEPTH) return `it nests more than ${REQUEST_DEPTH} levels deep`;
  for (const inner of Object.values(value)) {
    if (--room.values < 0) return `it has more than ${REQUEST_VALUES} values`;
    const flaw = flawIn(inner, room, depth + 1);
    if (flaw) return flaw;
  }
  return undefined;
}

function plain(value: unknown, isKept: boolean): unknown {
  const flaw = flawIn(value, { values: isKept ? REQUEST_VALUES : Infinity });
  if (flaw) throw new RangeError(flaw);
  return value;
}

/** A request is an object, or that object as JSON text. Throws on anything too big or not JSON. */
export function readRequest(sent: unknown, isKept = true): unknown {
  const isText = typeof sent === 'string';
  const text = isText ? sent : JSON.stringify(plain(sent ?? {}, isKept));
  if (Buffer.byteLength(text) > REQUEST_BYTES) throw new RangeError(TOO_LARGE);
  return isText ? plain(parseJson(text), isKept) : (sent ?? {});
}

function parseJson(text: string): unknown {
  try {
    // Trimming also takes off a byte-order mark.
    return JSON.parse(text.trimStart() || '{}');
  } catch {
    throw new SyntaxError('it is not JSON');
  }
}

/** Checks what `readRequest` gave. */
export function parseJoinRequest(request: unknown): { request: JoinRequest } | Refusal {
  const { data, error } = joinRequest.safeParse(withoutBlanks(request));
  if (data) return { request: data };
  return malformed(faultsOf(error));
}

/** Reads a URL such as `/lobby/rooms/arena?map=ice`. */
export function roomQueryIn(url = ''): RoomQuery | Refusal {
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  return parseRoomQuery({ room: pathname.slice(ROOMS_PATH.length + 1), fields: Object.fromEntries(searchParams) });
}
