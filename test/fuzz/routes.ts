// Wrong shapes for every HTTP route. The routes are taken from the running server, so a new one is covered by itself.
import assert from 'node:assert/strict';
import { request } from 'node:http';
import { Router } from '../../src/http/router.ts';
import { ERROR_STATUS } from '../../src/wire/index.ts';
import { junk, mutateJson, textMutator } from './mutate.ts';
import { exchange, serverTarget, TOKEN } from './server.ts';
import { REQUESTS } from './sockets.ts';

const WORDS = [
  'one',
  'picky',
  'Aurora',
  'fuzzed',
  'all',
  'help',
  'plugins',
  'level > 1',
  '^1.0.0',
  '127.0.0.1',
  'https://example.org',
];
const PATHS = ['', '%', '%00', '%ff', '..', '%2e%2e%2f%2e%2e%2f%2e%2e%2fpackage.json', 'index.html', 'a'.repeat(3000)];
const HEADERS = [
  'range',
  'if-range',
  'if-match',
  'if-none-match',
  'if-modified-since',
  'accept',
  'content-type',
  'content-encoding',
  'origin',
  'x-forwarded-for',
  'x-forwarded-host',
  'authorization',
];
const HEADER_VALUES = [
  'bytes=5-1',
  'bytes=99999999-',
  'bytes=0-1,3-4',
  '"a"',
  '*',
  'text/html',
  'application/json; charset=utf-16',
  'gzip',
  'null',
  '::ffff:1.2.3.4',
  '[2001:db8::1]:80, 127.0.0.1',
  'Bearer 1e99.x',
];

/** A value that a JSON Schema is likely to take. */
function fitting(random, schema = {}) {
  const { type, properties = {}, required = [], items, minimum = 0 } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fitting(random, random.pick(choices));
  if (schema.enum) return random.pick(schema.enum);
  if (type === 'array') return random.list(2, () => fitting(random, items));
  if (type === 'boolean') return random.chance(0.3);
  if (type === 'integer' || type === 'number') return Math.max(0, minimum) + random.int(3);
  if (type !== 'object') return type === 'null' ? null : random.pick(WORDS.slice(0, random.pick([4, -1])));
  const names = Object.keys(properties).filter((name) => required.includes(name) || random.chance(0.3));
  return Object.fromEntries(names.map((name) => [name, fitting(random, properties[name])]));
}

/** Starts a server, and notes each route that anything adds to it. */
async function withRoutes(prepare) {
  const routes = [];
  const { add } = Router.prototype;
  Router.prototype.add = function (route) {
    routes.push(...[route.method].flat().map((method) => ({ method, url: route.url })));
    return add.call(this, route);
  };
  try {
    return await serverTarget((gate) => prepare(gate, [...routes]));
  } finally {
    Router.prototype.add = add;
  }
}

function send(gate, { method, path, headers, body = '' }) {
  return new Promise((resolve, reject) => {
    const { hostname, port } = new URL(gate.url);
    const all = { authorization: `Bearer ${TOKEN}`, 'content-length': Buffer.byteLength(body), ...headers };
    const sent = request({ hostname, port, method, path, headers: all, agent: false }, (response) => {
      response.toArray().then((chunks) => resolve({ status: response.statusCode, text: chunks.join('') }), reject);
    });
    // A server that refuses a large body may hang up before it has all been sent.
    sent.on('error', (error) =>
      body.length > 16_000 || path.length > 16_000 ? resolve({ status: 431 }) : reject(error),
    );
    sent.end(body);
  });
}

export const routeTargets = {
  routes: () =>
    withRoutes(async (gate, routes) => {
      const { paths } = await (await fetch(`${gate.url}/openapi.json`)).json();
      assert.ok(routes.length > Object.keys(paths).length);
      const headerValue = textMutator(HEADER_VALUES);
      const escaped = (value) =>
        encodeURIComponent((typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed());
      return {
        make(random) {
          const { method, url } = random.pick(routes);
          const { parameters = [], requestBody } = paths[url.replace(/:(\w+)/g, '{$1}')]?.[method.toLowerCase()] ?? {};
          const value = (schema) => (random.chance(0.7) ? fitting(random, schema) : junk(random, WORDS));
          const path = url.replace(/:\w+|\*/g, (part) =>
            random.chance(part === '*' ? 0.8 : 0.1) ? random.pick(PATHS) : escaped(value()),
          );
          const query = parameters
            .filter((parameter) => parameter.in === 'query' && random.chance(0.5))
            .flatMap(({ name, schema }) => random.list(2, () => `${name}=${escaped(value(schema))}`));
          const good = requestBody
            ? fitting(random, requestBody.content['application/json'].schema)
            : url.startsWith('/admin')
              ? undefined
              : random.pick(REQUESTS);
          const json = JSON.stringify(random.chance(0.5) ? good : mutateJson(random, good, WORDS));
          const header = () => [
            random.pick(HEADERS),
            headerValue(random)
              .replace(/[^ -~]/g, '')
              .slice(0, 500),
          ];
          return {
            method,
            path: `${path}?${query.join('&')}`,
            headers: Object.fromEntries(random.list(random.chance(url.endsWith('*') ? 0.8 : 0.2) ? 2 : 0, header)),
            body:
              method === 'GET' ? undefined : json?.slice(0, random.chance(0.05) ? random.int(json.length) : undefined),
          };
        },
        async run(input) {
          const { status, text } = await send(gate, input);
          assert.ok(status < 500 || status === 503, `${status} ${text}`);
          assert.doesNotMatch(text ?? '', /"devDependencies"/, 'It served a file from outside its pages.');
          if (status < 400 || status === 431) return status < 400;
          const { code, reason, message } = JSON.parse(text);
          assert.ok(
            (reason ?? Object.hasOwn(ERROR_STATUS, code)) && message,
            `This is no error of ours: ${status} ${text}`,
          );
          return false;
        },
      };
    }),

  'http-requests': () =>
    serverTarget((_, port) => ({
      make: textMutator([
        'GET /lobby/servers HTTP/1.1\r\nHost: localhost:80\r\nOrigin: http://localhost:80\r\nX-Forwarded-For: 2001:db8::1, 127.0.0.1\r\n\r\n',
        'GET /lobby/rooms/arena?map=ice&level=%32 HTTP/1.1\r\nHost: localhost\r\n\r\n',
        'POST /lobby/tickets HTTP/1.1\r\nHost: [::1]\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n11\r\n{"channel":"one"}\r\n0\r\n\r\n',
        'OPTIONS http://localhost/ HTTP/1.0\r\nOrigin: http://localhost\r\nAccess-Control-Request-Headers: a\r\n\r\n',
        'GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n',
        'HEAD /socket.io/?EIO=3&transport=polling&sid=a HTTP/1.1\r\nHost: localhost\r\n\r\n',
      ]),
      async run(text) {
        const answer = await exchange(port, [text]);
        assert.doesNotMatch(answer, /^HTTP\/1.1 500/m);
        return /^HTTP\/1.1 [12]/.test(answer);
      },
    })),
};
