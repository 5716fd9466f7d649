import { once } from 'node:events';
import { get } from 'node:http';
import { Http } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { joinIo, joinTcp, lobby, redeem, tcp } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

const UPGRADE = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': 13,
  'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==',
};

function ask(gate, path, headers) {
  return new Promise((resolve, reject) => {
    const settle = (response) => resolve(response.destroy());
    get(gate.url + path, { headers, agent: false })
      .on('response', settle)
      .on('upgrade', settle)
      .on('error', reject);
  });
}

/** The statuses of a plain request, a polling handshake and a WebSocket handshake. */
async function statuses(gate, headers) {
  const responses = [
    await ask(gate, '/lobby/servers', headers),
    await ask(gate, '/socket.io/?EIO=4&transport=polling', headers),
    await ask(gate, '/socket.io/?EIO=4&transport=websocket', { ...headers, ...UPGRADE }),
  ];
  return responses.map(({ statusCode }) => statusCode);
}
const SERVED = [200, 200, 101];
const FORBIDDEN = [403, 403, 403];
const from = (address) => ({ 'x-forwarded-for': address });

describe('web pages', () => {
  test('are served only from the same origin or a listed one', async () => {
    const gate = await startGate({ origins: ['https://Play.example.org/'] });
    expect(await statuses(gate, {})).toEqual(SERVED);
    expect(await statuses(gate, { origin: gate.url })).toEqual(SERVED);
    expect(await statuses(gate, { origin: 'https://play.example.org' })).toEqual(SERVED);
    for (const origin of ['https://evil.example', 'null', 'http://127.0.0.1:1', 'http://play.example.org']) {
      expect(await statuses(gate, { origin })).toEqual(FORBIDDEN);
    }
  });

  test('of a listed origin get CORS headers and a preflight', async () => {
    const origin = 'https://play.example.org';
    const gate = await startGate({ origins: [origin] });
    expect(
      (await ask(gate, '/socket.io/?EIO=3&transport=polling', { origin })).headers['access-control-allow-origin'],
    ).toBe(origin);
    const preflight = await fetch(`${gate.url}/lobby/tickets`, {
      method: 'OPTIONS',
      headers: { origin, 'access-control-request-headers': 'content-type' },
    });
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([204, 'content-type']);
  });

  test('cannot reach a loopback listener under a name of their own', async () => {
    const gate = await startGate({
      listen: { port: 0, names: ['Gate.example.org'] },
      channels: [channel('one', { ip: 'play.example.org' })],
    });
    expect(await statuses(gate, { host: 'evil.example', origin: 'http://evil.example' })).toEqual(FORBIDDEN);
    for (const host of ['localhost:1', '[::1]:1', 'gate.example.org', 'PLAY.example.org'])
      expect(await statuses(gate, { host })).toEqual(SERVED);
    expect(await statuses(gate, { host: 'a"b' })).toEqual([400, 400, 400]);
  });
});

describe('addresses', () => {
  async function addressesSeen(gate, headers) {
    await redeem(await gate.ticket({}, headers));
    await joinIo(gate, {}, { extraHeaders: headers });
    await joinIo(gate, {}, { extraHeaders: headers, transports: ['polling'] });
    return [...new Set((await gate.admin.listSessions()).map(({ address }) => address))];
  }

  test.each([
    [['loopback'], '203.0.113.7', '203.0.113.7'],
    [['loopback'], '198.51.100.1, 203.0.113.7', '203.0.113.7'],
    [['loopback', '203.0.113.0/24'], '198.51.100.1, 203.0.113.7', '198.51.100.1'],
    [['loopback'], '203.0.113.7:5000', '203.0.113.7'],
    [['loopback'], 'junk', '127.0.0.1'],
    [['10.0.0.1'], '203.0.113.7', '127.0.0.1'],
    [[], '203.0.113.7', '127.0.0.1'],
  ])('with trust_proxy %j, "X-Forwarded-For: %s" is %s', async (trust_proxy, header, address) => {
    expect(await addressesSeen(await startGate({ trust_proxy }), from(header))).toEqual([address]);
  });

  test('behind a proxy, the list has the name that the client used', async () => {
    const gate = await startGate({ trust_proxy: ['loopback'], channels: [channel('one', { ip: undefined })] });
    const forwarded = { ...from('203.0.113.7'), 'x-forwarded-host': 'play.example.org:443' };
    expect((await gate.ticket({}, forwarded)).ip).toBe('play.example.org');
    expect((await (await startGate({ channels: [channel('one', { ip: undefined })] })).ticket({}, forwarded)).ip).toBe(
      '127.0.0.1',
    );
  });
});

describe('limits', () => {
  const slow = { requests_per_second: 0.001 };

  test('count each client behind a proxy apart, over HTTP and Socket.IO together', async () => {
    const gate = await startGate({ trust_proxy: ['loopback'], limits: slow });
    const client = await lobby(gate, { extraHeaders: from('203.0.113.1') });
    expect(await client.join()).toMatchObject({ reason: 'limit' });
    client.socket.emit('get_active_servers');
    expect(await client.events('server_error').next()).toMatchObject({ code: 429 });
    expect(await gate.ticket({}, from('203.0.113.1'))).toMatchObject({ status: 0, reason: 'limit' });
    expect(await statuses(gate, from('203.0.113.1'))).toEqual([429, 429, 429]);
    expect(await gate.ticket({}, from('203.0.113.2'))).toMatchObject({ status: 1 });
  });

  test('spare direct loopback clients, but never a forwarded request, whatever it claims', async () => {
    const gate = await startGate({ limits: slow });
    expect(await statuses(gate, {})).toEqual(SERVED);
    expect(await statuses(gate, from('127.0.0.1'))).toEqual([200, 429, 429]);
    expect(await statuses(gate, from('203.0.113.9'))).toEqual([429, 429, 429]);
  });

  test("cap an address's lobby sockets, and free the count when one closes", async () => {
    const gate = await startGate({ trust_proxy: ['loopback'], limits: { connections_per_address: 1 } });
    const connect = () => lobby(gate, { extraHeaders: from('203.0.113.1') });
    const first = await connect();
    await expect(connect()).rejects.toThrow();
    first.socket.close();
    await expect.poll(connect).toBeDefined();
  });

  test("cap an address's raw connections to the gateway and to a game port", async () => {
    const gate = await startGate({ limits: { exempt: [], connections_per_address: 2 } });
    for (const port of [Number(new URL(gate.url).port), (await gate.row('one')).port]) {
      const held = [await tcp(port), await tcp(port)];
      await (
        await tcp(port)
      ).closed;
      expect(held.map(({ socket }) => socket.closed)).toEqual([false, false]);
    }
  });

  test('tell clients past the lobby limit to wait, while those inside play on', async () => {
    const gate = await startGate({ limits: { lobby_sockets: 1 } });
    await joinIo(gate);
    const response = await ask(gate, '/socket.io/?EIO=4&transport=websocket', UPGRADE);
    expect([response.statusCode, response.headers['retry-after']]).toEqual([503, '1']);
    expect((await joinTcp(gate)).id).toBe(2);
  });

  test('close a connection that never sends its request', async () => {
    const gate = await startGate({ limits: { handshake_seconds: 0.1 } });
    const { socket } = await tcp(Number(new URL(gate.url).port));
    await once(socket, 'close');
    expect(socket.closed).toBe(true);
  });
});

test('with listen.admin, the admin routes leave the public port', async () => {
  const gate = await startGate({ listen: { port: 0, admin: { port: 0 } } });
  const { adminUrl } = gate.use(Http);
  expect((await gate.rest('GET', '/admin/channels')).status).toBe(404);
  expect((await fetch(`${adminUrl}/admin/channels`)).status).toBe(401);
  expect((await fetch(`${adminUrl}/lobby/servers`)).status).toBe(404);
});
