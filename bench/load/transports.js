// Thin clients. They skip the client libraries, so that the server is what runs out first.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { Agent as TlsAgent } from 'node:https';
import { connect } from 'node:net';
import { connect as connectTls } from 'node:tls';

/** Every socket reads into this, which spares the load generator an allocation for each read. */
const buffer = Buffer.alloc(256 * 1024);

/** Shows `consume` what it left last time again, in front of the next bytes. */
function joining(consume) {
  let rest;
  return (next, start, end) => {
    const bytes = rest ? Buffer.concat([rest, next.subarray(start, end)]) : next;
    if (rest) [start, end] = [0, bytes.length];
    const at = consume(bytes, start, end);
    rest = at < end ? Buffer.from(bytes.subarray(at, end)) : undefined;
  };
}

/**
 * A TCP connection. `consume(bytes, start, end)` says how far it got, and is shown the rest again with what comes next.
 * The bytes are only good during the call. With a `secureContext` it speaks TLS.
 */
export async function tcp(port, consume, { localAddress, secureContext } = {}) {
  const onStream = joining(consume);
  const callback = (size) => onStream(buffer, 0, size);
  const options = { port, host: '127.0.0.1', localAddress, secureContext, onread: { buffer, callback } };
  const socket = (secureContext ? connectTls : connect)(options).setNoDelay();
  await once(socket, secureContext ? 'secureConnect' : 'connect');
  return socket.on('error', () => {});
}

/** A masked WebSocket frame. The mask is zeros. */
export function webSocketFrame(data) {
  const [opcode, bytes] = typeof data === 'string' ? [1, Buffer.from(data)] : [2, data];
  const size = bytes.length < 126 ? [128 | bytes.length] : [254, bytes.length >> 8, bytes.length & 255];
  return Buffer.concat([Buffer.of(128 | opcode, ...size, 0, 0, 0, 0), bytes]);
}

export async function webSocket(port, path, onMessage, options) {
  let isUpgraded = false;
  function consume(bytes, at, end) {
    if (!isUpgraded) {
      const headersEnd = bytes.subarray(0, end).indexOf('\r\n\r\n');
      if (headersEnd < 0) return at;
      isUpgraded = true;
      at = headersEnd + 4;
    }
    while (at + 2 <= end) {
      const mark = bytes[at + 1] & 127;
      const start = at + (mark === 127 ? 10 : mark === 126 ? 4 : 2);
      if (start > end) break;
      const size = mark === 127 ? bytes.readUInt32BE(at + 6) : mark === 126 ? bytes.readUInt16BE(at + 2) : mark;
      if (start + size > end) break;
      onMessage(bytes, start, start + size, (bytes[at] & 15) === 2, socket);
      at = start + size;
    }
    return at;
  }
  const socket = await tcp(port, consume, options);
  const upgrade = 'Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13';
  socket.write(
    `GET ${path} HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n${upgrade}\r\nSec-WebSocket-Key: ${'A'.repeat(22)}==\r\n\r\n`,
  );
  return socket;
}

/** Presents a ticket on a plain WebSocket. `consume` is shown the binary messages as one stream, as by `tcp`. */
export function ticketedWebSocket(url, ticket, consume, options) {
  const { port, pathname, search } = new URL(url);
  const onStream = joining(consume);
  return new Promise((resolve, reject) => {
    function onMessage(bytes, start, end, isBinary, socket) {
      if (isBinary) return onStream(bytes, start, end);
      const answer = bytes.toString('latin1', start, end);
      return answer.startsWith('OK') ? resolve(socket) : reject(new Error(answer));
    }
    webSocket(Number(port), pathname + search, onMessage, options).then(
      (socket) => socket.write(webSocketFrame(ticket)),
      reject,
    );
  });
}

/** A Socket.IO connection. `ask` emits an event, and gives the answer of the same name unless told not to parse it. */
export function socketIo(port, onBinary) {
  return new Promise((resolve, reject) => {
    let waiting;
    webSocket(port, '/socket.io/?EIO=4&transport=websocket', (bytes, start, end, isBinary, socket) => {
      if (isBinary) return onBinary(bytes, start, end);
      const kind = bytes[start] - 48;
      if (kind !== 4) return socket.write(webSocketFrame(kind === 0 ? '40' : '3'));
      if (bytes[start + 1] === 48) {
        const ask = (event, data, parses = true) =>
          new Promise((answer) => {
            waiting = { prefix: `42["${event}"`, answer, parses };
            socket.write(webSocketFrame(`42${JSON.stringify([event, data])}`));
          });
        return resolve({ socket, ask });
      }
      if (!waiting || bytes.toString('latin1', start, start + waiting.prefix.length) !== waiting.prefix) return;
      waiting.answer(waiting.parses && JSON.parse(bytes.toString('utf8', start + 2, end))[1]);
      waiting = undefined;
    }).catch(reject);
  });
}

const agent = new Agent({ keepAlive: false });
/** Each request is a new player's, who has no TLS session to resume. */
const tlsAgent = new TlsAgent({ keepAlive: false, maxCachedSessions: 0 });

export const post = (port, path, body = {}, { localAddress, secureContext } = {}) =>
  new Promise((resolve, reject) => {
    const options = {
      port,
      host: '127.0.0.1',
      path,
      method: 'POST',
      ...(secureContext ? { protocol: 'https:', agent: tlsAgent, secureContext } : { agent }),
      localAddress,
      headers: { 'content-type': 'application/json' },
    };
    request(options, async (reply) => resolve(JSON.parse(Buffer.concat(await reply.toArray()))))
      .on('error', reject)
      .end(JSON.stringify(body));
  });
