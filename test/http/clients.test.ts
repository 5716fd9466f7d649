// What stock HTTP clients, load balancers and proxies do.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { Pages } from 'realmgate';
import { Client } from 'realmgate/client';
import { expect, onTestFinished, test } from 'vitest';
import { redeemWs, tcp } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

test.each(['h2c', 'TLS/1.2', 'h2,h2c'])(
  'a request that offers to upgrade to %s is served as it is',
  async (upgrade) => {
    const gate = await startGate();
    const client = await tcp(Number(new URL(gate.url).port));
    const head = `host: localhost\r\nconnection: Upgrade, HTTP2-Settings\r\nupgrade: ${upgrade}\r\nhttp2-settings: AAMAAABk`;
    async function ask(line, body = '') {
      client.send(`${line} HTTP/1.1\r\n${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
      let text = '';
      for (let next; (next = await client.line());) text += `${next.toLowerCase()}\n`;
      return [text, String(await client.read(Number(/content-length: (\d+)/.exec(text)[1])))];
    }
    const [headers, health] = await ask('GET /healthz');
    expect(health).toBe('{"alive":true}');
    // Google Cloud's load balancer keeps an idle connection for 600 s.
    expect(Number(/keep-alive: timeout=(\d+)/.exec(headers)[1])).toBeGreaterThan(600);
    expect((await ask('POST /lobby/tickets', '{"channel":"one"}'))[1]).toContain('"ticket"');
    expect((await ask('GET /lobby/servers'))[1]).toContain('Aurora');
    expect((await ask('GET /socket.io/?EIO=4&transport=polling'))[1]).toContain('"sid"');
  },
);

/** Serves a gateway under `/games/realm/` and nothing else. It rewrites no answer. */
async function behindPrefix(gate, prefix = '/games/realm') {
  const { port } = new URL(gate.url);
  const onward = ({ url, method, headers }) => ({
    host: '127.0.0.1',
    port,
    method,
    path: url.startsWith(`${prefix}/`) ? url.slice(prefix.length) : '/outside-the-prefix',
    headers: { ...headers, 'x-forwarded-for': '203.0.113.7', 'x-forwarded-prefix': prefix },
  });
  const proxy = createServer((asked, answer) =>
    asked.pipe(
      request(onward(asked), (got) => got.pipe(answer.writeHead(got.statusCode, got.headers))).on('error', () =>
        answer.destroy(),
      ),
    ),
  );
  proxy.on('upgrade', (asked, socket) => {
    const { path, headers } = onward(asked);
    const far = connect(port, '127.0.0.1').on('error', () => {});
    far.write(
      `GET ${path} HTTP/1.1\r\n${Object.entries(headers)
        .map(([name, value]) => `${name}: ${value}\r\n`)
        .join('')}\r\n`,
    );
    socket
      .on('error', () => {})
      .pipe(far)
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}${prefix}`;
}

test('behind a proxy with a path prefix, clients play and every link stays under it', async () => {
  const page = new URL('../../examples/browser-starter/page', import.meta.url);
  const gate = await startGate({
    trust_proxy: ['loopback'],
    channels: [channel('one'), channel('two')],
    plugins: [plugin(({ use }) => use(Pages).serve('/play/coins/', page))],
  });
  const url = await behindPrefix(gate);

  for (const transport of ['socket.io', 'websocket', 'tcp']) {
    const client = new Client(url, { transport });
    onTestFinished(() => client.leave());
    await client.join({ channel: 'one', token: (await client.createGuest()).token });
    await new Promise((resolve) => onTestFinished(client.watch(resolve)));
  }
  const body = JSON.stringify({ channel: 'one', via: 'websocket' });
  const player = await redeemWs(await (await fetch(`${url}/lobby/tickets`, { method: 'POST', body })).json());
  expect([player.url.replace('ws', 'http'), await gate.count()]).toEqual([`${url}/lobby/play?channel=one`, 4]);

  for (const path of ['', '/dashboard', '/inspector', '/play/coins']) {
    const response = await fetch(`${url}${path || '/'}?room=ABC`, { headers: { accept: 'text/html' } });
    expect([response.status, response.url]).toEqual([200, `${url}${path}/?room=ABC`]);
    for (const [, link] of (await response.text()).matchAll(/(?:href|src)="(?!#|data:)(.*?)"/g))
      expect([link, (await fetch(new URL(link, response.url))).status]).toEqual([link, 200]);
  }
});
