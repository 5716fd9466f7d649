// How a plain WebSocket opens: the upgrade and the ticket at the gateway, and their answers at the client.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client } from '../../src/client/index.ts';
import { darkriftFrame } from '../../src/packets/index.ts';
import { goodFrames } from '../entities/junk.ts';
import { CALL_FRAMES } from './calls.ts';
import { mutateBytes, split, textMutator } from './mutate.ts';
import { exchange, serverTarget } from './server.ts';
import { ticketFor, webSocketFrame } from './sockets.ts';

const HEADERS = [
  'host: localhost',
  'connection: keep-alive, Upgrade',
  'upgrade: websocket',
  'sec-websocket-version: 13',
  `sec-websocket-key: ${'A'.repeat(22)}==`,
  'sec-websocket-protocol: chat, game',
  'sec-websocket-extensions: permessage-deflate; client_max_window_bits',
  'x-forwarded-for: 203.0.113.7',
  'x-forwarded-host: game.example',
  'x-forwarded-proto: https',
];
const PATHS = ['play?channel=one', 'play?channel=one', 'watch', 'rooms/arena?map=ice'];

/** A server's frame, which has no mask. */
function unmasked(start, bytes) {
  const size = bytes.length < 126 ? [bytes.length] : [126, bytes.length >> 8, bytes.length & 255];
  return Buffer.concat([Buffer.of(start, ...size), bytes]);
}

const notice = (value) => darkriftFrame({ distribution: 4, tag: 255, subject: 2 }, Buffer.from(JSON.stringify(value)));
const STREAM = Buffer.concat([
  goodFrames[0],
  ...CALL_FRAMES,
  notice({ type: 'drain', seconds: 5, message: 'Soon.' }),
  notice({ type: 'closed', reason: 'kicked', message: 'Bye.' }),
]);
const ANSWERS = ['OK 1', 'OK 2 0', 'NO full', 'NO ticket\n{"reason":"kicked","message":"Bye."}'];
const LISTS = ['{"Aurora":[{"id":"one","ip":"127.0.0.1","port":1,"connections":0}]}', 'pong'];
const ACCEPTING =
  'HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ';

export const handshakeServers = {
  'websocket-upgrades': () =>
    serverTarget((gate, port) => {
      const mutate = textMutator(['TICKET', 'TICKET 0\r\n']);
      const changed = (random, text, share) =>
        random.chance(share) ? mutateBytes(random, [Buffer.from(text)]).toString('latin1') : text;
      return {
        make: (random) => ({
          path: changed(random, random.pick(PATHS), 0.2),
          headers: HEADERS.map((header) => changed(random, header, 0.1)),
          start: random.pick([0x81, 0x81, 0x81, 0x82, 0x01, 0x89]),
          line: random.chance(0.5) ? 'TICKET' : mutate(random).slice(0, 2000),
        }),
        async run({ path, headers, start, line }) {
          const ticket = await ticketFor(gate, { channel: 'one', via: 'websocket' });
          const request = Buffer.from(`GET /lobby/${path} HTTP/1.1\r\n${headers.join('\r\n')}\r\n\r\n`, 'latin1');
          const first = webSocketFrame(start, Buffer.from(line.replace('TICKET', ticket)));
          const answer = await exchange(port, [request, first]);
          assert.match(answer, /^(HTTP\/1.1 (101|200|4\d\d) |$)/);
          assert.ok(line.includes('TICKET') || !/OK \d/.test(answer), 'It was seated with no ticket.');
          return answer.startsWith('HTTP/1.1 101');
        },
      };
    }),

  /** The real client, at a stand-in for the gateway. Whatever it hears, it must join or refuse, and never crash. */
  async 'websocket-answers'() {
    let script;
    const server = createServer((request, response) => {
      request.resume();
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ status: 1, ticket: 't', channel: 'one', url: '' }));
    });
    server.on('upgrade', ({ headers }, socket) => {
      const key = `${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
      socket.on('error', () => {}).resume();
      // A resume is turned down, or it would hear the same again for ever.
      if (!script) return socket.destroy();
      socket.write(script.head.replace('KEY', createHash('sha1').update(key).digest('base64')), 'latin1');
      socket.end(Buffer.concat(script.messages));
      script = undefined;
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const [answers, lists] = [ANSWERS, LISTS].map(textMutator);
    return {
      make(random) {
        const isList = random.chance(0.3);
        const sometimes = (bytes) => (random.chance(0.85) ? bytes : mutateBytes(random, [bytes]));
        const text = () =>
          random.chance(0.5) ? random.pick(isList ? LISTS : ANSWERS) : (isList ? lists : answers)(random);
        const texts = Array.from({ length: random.pick([1, 1, 1, 0, 2]) }, () => Buffer.from(text().slice(0, 2000)));
        const frames = split(random, mutateBytes(random, [STREAM]).subarray(0, 2000));
        const messages = [...texts.map((one) => unmasked(0x81, one)), ...frames.map((one) => unmasked(0x82, one))];
        const head = sometimes(Buffer.from(`${ACCEPTING}KEY\r\n\r\n`)).toString('latin1');
        return { isList, head, messages: [sometimes(Buffer.concat(messages))] };
      },
      async run(input) {
        script = input;
        const client = new Client(`http://127.0.0.1:${server.address().port}`, {
          transport: 'websocket',
          retrySeconds: 0,
        });
        try {
          if (input.isList) {
            const heard = [];
            const stop = await new Promise((resolve) => {
              const end = client.watch(
                (list) => heard.push(list),
                () => resolve(end),
              );
            });
            stop();
            return heard.length > 0;
          }
          const closed = new Promise((resolve) => client.on('closed', resolve));
          client.on('error', () => {});
          const isJoined = await client.join({ channel: 'one' }).then(
            () => true,
            (error) => (assert.equal(error.name, 'Refused'), assert.match(error.reason, /^\w+$/), false),
          );
          if (isJoined)
            assert.ok(client.seat === undefined || Number.isSafeInteger(client.seat.session), 'Its id is no number.');
          if (isJoined) await closed;
          return isJoined;
        } finally {
          await client.close();
        }
      },
      stop: () => void server.close().closeAllConnections(),
    };
  },
};
