// Each way of seating a player. A joiner gives `{ socket, wrap }`, where `wrap(payload)` makes the bytes that send it.
// It calls `onPayload(bytes, start)` for each payload that arrives.
import { darkriftFrame, Distribution } from 'realmgate/packets';
import { post, socketIo, tcp, ticketedWebSocket, webSocket, webSocketFrame } from './transports.js';

/** Of Realmgate's own frames, which have the tag 255, only the replies to calls count, and no decline does. */
export const darkrift = (header = { distribution: Distribution.others, tag: 1, subject: 1 }) => ({
  frame: (payload) => darkriftFrame(header, payload),
  cut: (onPayload) => (bytes, at, end) => {
    for (let next; at + 4 <= end && (next = at + 4 + bytes.readUInt32LE(at)) <= end; at = next) {
      if (bytes[at + 10] !== 255 || (bytes[at + 11] === 8 && bytes[at + 20] === 0)) onPayload(bytes, at + 13);
    }
    return at;
  },
});

/** A payload is the call's address, an id and its fields. */
export const callFraming = darkrift({ tag: 255, subject: 5 });

/** Short frames only. */
export const feather = {
  frame: (payload) => Buffer.concat([Buffer.of(payload.length + 3, 1, 1), payload, Buffer.of(0)]),
  cut: (onPayload) => (bytes, at, end) => {
    for (let next; at < end && (next = at + 1 + bytes[at]) <= end; at = next) onPayload(bytes, at + 3);
    return at;
  },
};

function admitted(answer) {
  if (answer.status !== 1) throw new Error(`Refused: ${JSON.stringify(answer)}`);
  return answer;
}

/** A room is a channel's number, or the name of a kind that opens on demand. */
const isKind = (room) => typeof room === 'string';
const requestFor = (room, extra) => ({
  ...(isKind(room) ? { room } : { channel: `c${room}` }),
  version: '1.0.0',
  ...extra,
});

/** `request` and `address` are functions of a count of the joins. */
export function byTicket({ framing = darkrift(), request, address, secureContext } = {}) {
  let joins = 0;
  return async (gateway, room, onPayload) => {
    const [extra, from] = [request?.(++joins), { localAddress: address?.(++joins), secureContext }];
    const { port, ticket } = admitted(await post(gateway, '/lobby/tickets', requestFor(room, extra), from));
    const cut = framing.cut(onPayload);
    let greeted;
    const greeting = new Promise((resolve) => (greeted = resolve));
    function consume(bytes, at, end) {
      if (!greeted) return cut(bytes, at, end);
      const lineEnd = bytes.subarray(0, end).indexOf(10);
      if (lineEnd < 0) return at;
      greeted = void greeted(bytes.toString('latin1', 0, lineEnd));
      return cut(bytes, lineEnd + 1, end);
    }
    const socket = await tcp(port, consume, from);
    socket.write(`${ticket}\n`);
    if (!(await greeting).startsWith('OK')) throw new Error(await greeting);
    return { socket, wrap: framing.frame };
  };
}

export const byWebSocket =
  ({ framing = darkrift(), request, secureContext } = {}) =>
  async (gateway, room, onPayload) => {
    const { url, ticket } = admitted(
      await post(gateway, '/lobby/tickets', requestFor(room, { via: 'websocket', ...request?.() }), { secureContext }),
    );
    const socket = await ticketedWebSocket(url, ticket, framing.cut(onPayload), { secureContext });
    return { socket, wrap: (payload) => webSocketFrame(framing.frame(payload)) };
  };

const ENVELOPE = webSocketFrame('451-["packet",{"_placeholder":true,"num":0}]');

export const bySocketIo =
  ({ framing = darkrift(), request } = {}) =>
  async (port, room, onPayload) => {
    const { socket, ask } = await socketIo(port, framing.cut(onPayload));
    admitted(await ask('authenticate_client', requestFor(room, request?.())));
    return { socket, wrap: (payload) => Buffer.concat([ENVELOPE, webSocketFrame(framing.frame(payload))]) };
  };

const COLYSEUS = { join: 10, data: 13, bytes: 17 };

/** By default it sends bytes for the relay; with a `type`, a message for that handler. */
export const byColyseus =
  ({ type, address } = {}) =>
  async (port, room, onPayload) => {
    const { processId, roomId, sessionId } = await post(
      port,
      `/matchmake/${isKind(room) ? 'joinOrCreate/' : 'joinById/c'}${room}`,
    );
    const head = type ? Buffer.of(COLYSEUS.data, type) : Buffer.of(COLYSEUS.bytes, 1);
    return new Promise((resolve, reject) => {
      function onMessage(bytes, start, end, isBinary, socket) {
        if (bytes[start] === head[0]) return onPayload(bytes, start + 2);
        if (bytes[start] !== COLYSEUS.join) return;
        socket.write(webSocketFrame(Buffer.of(COLYSEUS.join)));
        resolve({ socket, wrap: (payload) => webSocketFrame(Buffer.concat([head, payload])) });
      }
      const path = `/${processId}/${roomId}?sessionId=${sessionId}`;
      webSocket(port, path, onMessage, { localAddress: address?.() }).catch(reject);
    });
  };

export const bare =
  ({ framing = darkrift() } = {}) =>
  async (port, room, onPayload) => ({ socket: await tcp(port, framing.cut(onPayload)), wrap: framing.frame });
