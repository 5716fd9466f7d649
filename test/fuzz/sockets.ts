// Wrong shapes for the lobby's events, its transports and the game ports.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { on } from 'node:events';
import { WebSocket } from 'ws';
import { EVENTS } from '../../src/gateway/lobby-socket.ts';
import { Game } from '../../src/index.ts';
import { darkriftFrame } from '../../src/packets/index.ts';
import { framesOf, PROXY_HEADERS } from './bytes.ts';
import { junk, mutateBytes, mutateJson, split, textMutator } from './mutate.ts';
import { CHANNELS, exchange, serverTarget } from './server.ts';

export const REQUESTS = [
  { channel: 'one', resumable: true },
  { channel: 'picky', version: '1.2.3', via: 'tcp' },
  { channel: 'open', via: 'websocket' },
  { host_name: 'Aurora', version: '1.02d', token: 'a.b.c' },
  { host: 'localhost', port: '60006' },
  { room: 'arena', private: true, fields: { map: 'ice' } },
  { room: 'arena', code: '7kq4-MXTB', rejoin: false },
  { channel: 'one', ticket: 'none', received: 0 },
];
const WORDS = [...new Set(JSON.stringify(REQUESTS).match(/\w+/g)), 'queue'];

const routed = [0, 1, 2, 3, 4].flatMap((distribution) =>
  [1, 255].map((tag) => Buffer.from(darkriftFrame({ distribution, tag, subject: distribution, destination: 1 }))),
);
const STREAMS = {
  darkrift: [...framesOf('darkrift'), ...routed],
  feather: framesOf('feather'),
  lines: [Buffer.from('hi\r\n')],
};
const streamOf = (random, framing = 'darkrift') =>
  mutateBytes(random, [Buffer.concat(random.list(6, () => random.pick(STREAMS[framing])))]);

const PACKET = '451-["packet",{"_placeholder":true,"num":0}]';
const JOIN = '421["authenticate_client",{"channel":"one"}]';
const MESSAGES = [
  '40',
  '40/other,{"a":1}',
  '41',
  '2',
  '3',
  '2probe',
  '5',
  '6',
  '431[1]',
  '42["watch_servers"]',
  '42["watch_rooms",{"room":"arena","fields":{"map":"ice"}}]',
  JOIN,
  PACKET,
  'bAAAA',
  'b4AAAA',
];

function websocket(gate, query) {
  const socket = new WebSocket(`${gate.url}/socket.io/?transport=websocket&${query}`).on('error', () => {});
  return { socket, messages: on(socket, 'message'), closed: new Promise((resolve) => socket.on('close', resolve)) };
}

const UPGRADE =
  'host: localhost\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\n' +
  `sec-websocket-key: ${'A'.repeat(22)}==\r\n\r\n`;
/** Text, fragments, a close, a ping, a pong and a compressed message. */
const FRAME_STARTS = [0x81, 0x02, 0x00, 0x80, 0x88, 0x89, 0x8a, 0xc2];

/** A client's frame, with a mask of zeros. */
export function webSocketFrame(start, bytes) {
  const size = bytes.length < 126 ? [128 | bytes.length] : [254, bytes.length >> 8, bytes.length & 255];
  return Buffer.concat([Buffer.of(start, ...size, 0, 0, 0, 0), bytes]);
}

/** A polling request's body in each of its three encodings. */
const PAYLOADS = {
  'EIO=4': (messages) => Buffer.from(messages.join('\x1e')),
  'EIO=3&b64=1': (messages) => Buffer.from(messages.map((text) => `${text.length}:${text}`).join('')),
  'EIO=3&j=0': (messages) => Buffer.from(`d=${encodeURIComponent(PAYLOADS['EIO=3&b64=1'](messages).toString())}`),
  'EIO=3': (messages) =>
    Buffer.concat(messages.flatMap((text) => [Buffer.of(0, ...String(text.length), 255), Buffer.from(text)])),
};

const SECRET = 'a-secret-that-is-long-enough-for-hs256';
const TOKEN = { header: { alg: 'HS256', typ: 'JWT' }, claims: { sub: 'ann', exp: 4e9, beta: 1, name: 'Ann' } };

/** Rightly signed whatever it holds, as by a login server with a fault. */
function signed(...parts) {
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${text}.${createHmac('sha256', SECRET).update(text).digest('base64url')}`;
}

export async function ticketFor(gate, request) {
  const response = await fetch(`${gate.url}/lobby/tickets`, { method: 'POST', body: JSON.stringify(request) });
  assert.ok(response.status < 500, `It answered ${response.status}.`);
  return (await response.json()).ticket;
}

export const socketTargets = {
  logins: () =>
    serverTarget(
      (gate) => {
        const mutateToken = textMutator([signed(TOKEN.header, TOKEN.claims), 'guest:0123456789abcdef01234567.AAAA']);
        const odd = (random, part) =>
          mutateJson(random, part, ['sub', 'nbf', 'aud', 'crit', 'none', 'guest:1', 'beta']);
        return {
          make: (random) =>
            random.pick([
              () => mutateToken(random),
              () => signed(odd(random, TOKEN.header), TOKEN.claims),
              () => signed(TOKEN.header, odd(random, TOKEN.claims)),
              () => signed(TOKEN.header, { ...TOKEN.claims, sub: junk(random) }),
            ])(),
          async run(token) {
            const ticket = await ticketFor(gate, { channel: 'one', token });
            if (!ticket) return false;
            await exchange(gate.use(Game).channels.get('one').port, [`${ticket}\n`]);
          },
        };
      },
      { auth: { jwt: { secret: SECRET }, guests: true }, channels: [{ ...CHANNELS[0], rule: 'claims.beta == 1' }] },
    ),

  'lobby-events': () =>
    serverTarget((gate) => ({
      make: (random) => ({
        version: random.pick([3, 4]),
        events: random.list(6, () => {
          const name = random.pick([
            ...EVENTS,
            'authenticate_client',
            'authenticate_client',
            'echo',
            'error',
            '__proto__',
            7,
          ]);
          const request = random.chance(0.2) ? random.pick(REQUESTS) : mutateJson(random, random.pick(REQUESTS), WORDS);
          const first = random.pick([request, request, JSON.stringify(request), { _placeholder: true, num: 0 }]);
          const args = [first, ...random.list(1, () => junk(random))].slice(0, random.pick([0, 1, 1, 2, 2]));
          return { name, args, bytes: args[0]?._placeholder ? streamOf(random) : undefined };
        }),
      }),
      // Every request is answered, and the socket stays open.
      async run({ version, events }) {
        const { socket, messages, closed } = websocket(gate, `EIO=${version}`);
        async function next(start) {
          for (;;) {
            const text = String(
              (await Promise.race([messages.next(), closed])).value?.[0] ?? assert.fail('It was closed.'),
            );
            if (text.startsWith(start)) return text.slice(start.length - 1);
          }
        }
        await next('0');
        if (version === 4) socket.send('40');
        await next('40');
        for (const [id, { name, args, bytes }] of events.entries()) {
          const sent = JSON.stringify([name, ...args]);
          if (sent.length > 300_000 || args[0]?.queue === true) continue;
          socket.send(
            `${bytes ? '451-' : '42'}${id}${bytes ? JSON.stringify([name, { _placeholder: true, num: 0 }]) : sent}`,
          );
          if (bytes) socket.send(version === 3 ? Buffer.concat([Buffer.of(4), bytes]) : bytes);
          if (name === 'packet') continue;
          const [answer] = JSON.parse(await next(`43${id}[`));
          if (name === 'authenticate_client') assert.ok(answer.status === 1 || (answer.reason && answer.message));
        }
        socket.terminate();
      },
    })),

  'lobby-transports': () =>
    serverTarget((gate) => {
      const mutateMessage = textMutator(MESSAGES);
      const message = (random) => (random.chance(0.7) ? random.pick(MESSAGES) : mutateMessage(random));
      return {
        make(random) {
          const query = random.pick(Object.keys(PAYLOADS));
          const payload = () => PAYLOADS[query](random.list(4, () => message(random)));
          return {
            query,
            posts: [
              PAYLOADS[query](query === 'EIO=4' ? ['40', JOIN] : [JOIN]),
              ...random.list(2, () => (random.chance(0.5) ? payload() : mutateBytes(random, [payload()]))),
            ],
            upgrade: [
              ...random.pick([['2probe', '5'], ['5'], []]),
              ...random.list(6, () => (random.chance(0.2) ? streamOf(random) : message(random))),
            ],
          };
        },
        async run({ query, posts, upgrade }) {
          const url = `${gate.url}/socket.io/?transport=polling&${query}`;
          const sid = `sid=${/sid\W+"([\w-]+)/.exec(await (await fetch(url)).text())[1]}`;
          const headers = query === 'EIO=3' ? { 'content-type': 'application/octet-stream' } : {};
          const post = (body) =>
            fetch(`${url}&${sid}`, { method: 'POST', headers, body }).then(
              (response) => response.text(),
              () => {},
            );
          for (const body of posts) await post(body);
          const { socket, closed } = websocket(gate, `${query}&${sid}`);
          socket.on('open', () => {
            for (const sent of upgrade) socket.send(sent);
            socket.close();
          });
          await closed;
          // Polling has no connection whose end would end it. A poll frees one that is closing.
          await post(PAYLOADS[query](['1']));
          await fetch(`${url}&${sid}`).then((response) => response.text());
        },
      };
    }),

  websockets: () =>
    serverTarget((gate, port) => ({
      make(random) {
        const { id, protocol } = random.pick(CHANNELS);
        const stream = streamOf(random, protocol?.in ?? protocol).subarray(0, 1500);
        const messages = split(random, stream).map((piece) =>
          webSocketFrame(random.chance(0.9) ? 0x82 : random.pick(FRAME_STARTS), piece),
        );
        const bytes = Buffer.concat(messages);
        return {
          id,
          path: random.chance(0.8) ? `play?channel=${id}` : random.pick(['watch', 'play', 'play?channel=%', 'play//[']),
          line: random.pick(['', '', '\r\n', ' 0', ' x']),
          resumable: random.chance(0.5),
          pieces: split(random, random.chance(0.7) ? bytes : mutateBytes(random, [bytes])),
        };
      },
      async run({ id, path, line, resumable, pieces }) {
        const ticket = await ticketFor(gate, { channel: id, via: 'websocket', resumable });
        const first = webSocketFrame(0x81, Buffer.from(ticket + line));
        const answer = await exchange(port, [`GET /lobby/${path} HTTP/1.1\r\n${UPGRADE}`, first, ...pieces]);
        assert.match(answer, /^(HTTP\/1.1 (101|400) |$)/);
        return /OK \d/.test(answer);
      },
    })),

  'game-ports': () =>
    serverTarget((gate) => ({
      make(random) {
        const { id, protocol, proxy_protocol } = random.pick(CHANNELS);
        const header = proxy_protocol ? mutateBytes(random, PROXY_HEADERS) : Buffer.alloc(0);
        const stream = Buffer.concat([header, streamOf(random, protocol?.in ?? protocol)]).subarray(0, 1500);
        return {
          id,
          line: random.pick(['\n', '\r\n', ' 0\n', '']),
          resumable: random.chance(0.5),
          pieces: split(random, stream),
        };
      },
      async run({ id, line, resumable, pieces }) {
        const ticket = id === 'one' && (await ticketFor(gate, { channel: id, resumable }));
        const answer = await exchange(
          gate.use(Game).channels.get(id).port,
          ticket ? [ticket + line, ...pieces] : pieces,
        );
        if (ticket) assert.match(answer, /^(OK \d+\n|NO \w+\n$|$)/);
        return !answer.startsWith('NO');
      },
    })),
};
