import { connect } from 'node:tls';
import { Admission } from 'realmgate';
import { describe, expect, test, vi } from 'vitest';
import { makeCertificate, openssl } from '../support/certificate.ts';
import { frame, joinIo, lobby, tcp, textOf } from '../support/clients.ts';
import { channel, createGate, plugin, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const SIGNATURE = '0d0a0d0a000d0a515549540a';
const binary = (hex) => Buffer.from(SIGNATURE + hex, 'hex');
const behindProxy = (options) => ({
  trust_proxy: ['loopback'],
  channels: [channel('one', { admission: 'open', proxy_protocol: true, ...options })],
});
const addresses = async (gate) => (await gate.admin.listSessions()).map(({ address }) => address);

describe('the PROXY protocol', () => {
  test.each([
    ['PROXY TCP4 203.0.113.7 10.0.0.1 5000 6000\r\n', '203.0.113.7'],
    ['PROXY TCP6 2001:db8::7 ::1 5000 6000\r\n', '2001:db8::7'],
    ['PROXY UNKNOWN\r\n', '127.0.0.1'],
    [binary('2111000fcb0071070a00000113881770040000'), '203.0.113.7'],
    [binary(`2121002420010db8${'0'.repeat(23)}7${'0'.repeat(40)}`), '2001:db8::7'],
    [binary('21000000'), '127.0.0.1'],
  ])("gives the client's real address, and what follows the header is the client's (%#)", async (header, address) => {
    const gate = await startGate(behindProxy());
    const client = await tcp((await gate.row('one')).port);
    client.send(Buffer.concat([Buffer.from(header), frame('echo', { distribution: 0 })]));
    await client.read(4);
    expect([textOf(await client.cut().frames.next()), await addresses(gate)]).toEqual(['echo', [address]]);
  });

  test.each([
    ['with no header', 'loopback', 'GET / HTTP/1.1\r\n'],
    ['with a header too short for its address', 'loopback', binary('21110002cb00')],
    ['from outside trust_proxy', '10.0.0.1', 'PROXY TCP4 203.0.113.7 10.0.0.1 5000 6000\r\n'],
  ])('closes a connection %s', async (_, proxy, header) => {
    const gate = await startGate({ ...behindProxy(), trust_proxy: [proxy] });
    const client = await tcp((await gate.row('one')).port);
    client.send(header);
    await client.closed;
    expect([client.socket.bytesRead, await gate.count()]).toEqual([0, 0]);
  });

  test("a proxy's health check takes no seat, and meets no admission check", async () => {
    const checked = vi.fn();
    const gate = await startGate({ ...behindProxy(), plugins: [plugin(({ use }) => use(Admission).check(checked))] });
    const client = await tcp((await gate.row('one')).port);
    client.send(binary('20000000'));
    expect(await client.closed).toBe(false);
    expect([client.socket.bytesRead, checked.mock.calls, await addresses(gate)]).toEqual([0, [], []]);
  });

  test("limits each client's seats by its own address", async () => {
    const gate = await startGate({ ...behindProxy(), limits: { connections_per_address: 1 } });
    async function isAccepted(address) {
      const client = await tcp((await gate.row('one')).port);
      client.send(`PROXY TCP4 ${address} 10.0.0.1 5000 6000\r\n`);
      return (await client.read(4))[1] === 0;
    }
    expect([await isAccepted('127.0.0.1'), await isAccepted('127.0.0.1'), await isAccepted('203.0.113.7')]).toEqual([
      true,
      false,
      true,
    ]);
  });
});

describe.skipIf(!openssl)('TLS', () => {
  test('covers the gateway and a game port, and a client in the clear gets nowhere', async () => {
    const { tls, ca } = makeCertificate(scratch());
    const gate = await startGate({ tls, channels: [channel('one', { tls: true })] });
    expect(gate.url).toMatch(/^https:/);
    const other = await joinIo(gate, {}, { ca });
    const answer = await (await lobby(gate, { ca, transports: ['polling'] })).join({ via: 'tcp' });
    expect(answer.tls).toBe(true);

    const clear = await tcp(answer.port);
    clear.send(`${answer.ticket}\n`);
    await clear.closed;
    const client = await tcp(answer.port, { ca }, connect);
    client.send(Buffer.concat([Buffer.from(`${answer.ticket}\n`), frame('secret')]));
    expect([await client.line(), textOf(await other.frames.next())]).toEqual(['OK 2', 'secret']);
    client.socket.destroy();
    await expect.poll(gate.count).toBe(1);
  });

  test('follows a PROXY header, and a socket that never shakes hands takes no seat', async () => {
    const { tls, ca } = makeCertificate(scratch());
    const gate = await startGate({ tls, ...behindProxy({ tls: true }) });
    const { port } = await gate.row('one');
    const [silent, plain] = [await tcp(port), await tcp(port)];
    for (const { socket } of [silent, plain])
      socket.removeAllListeners('data').write('PROXY TCP4 203.0.113.7 10.0.0.1 5000 6000\r\n');
    const secure = connect({ socket: plain.socket, ca, host: '127.0.0.1' }).on('error', () => {});
    expect(await new Promise((resolve) => secure.once('data', resolve))).toEqual(Buffer.of(1, 0, 1, 0));
    expect(await addresses(gate)).toEqual(['203.0.113.7']);
  });

  test('takes up a renewed certificate without a restart', async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const folder = scratch();
    const gate = await startGate({ tls: makeCertificate(folder).tls, channels: [channel('one', { tls: true })] });
    const { ca } = makeCertificate(folder);
    vi.advanceTimersByTime(10_000);
    vi.useRealTimers();
    const isTrusted = (port) =>
      new Promise((resolve) => {
        const socket = connect({ port, ca, host: '127.0.0.1' }, () => resolve(Boolean(socket.destroy()))).on(
          'error',
          () => resolve(false),
        );
      });
    for (const port of [new URL(gate.url).port, (await gate.row('one')).port])
      await expect.poll(() => isTrusted(port)).toBe(true);
  });
});

test.each([
  [{ channels: [channel('one', { tls: true })] }, 'needs tls: { cert, key }'],
  [{ channels: [channel('one', { proxy_protocol: true })] }, 'needs trust_proxy'],
  [{ tls: { cert: 'missing.pem', key: 'missing.key' } }, 'missing.pem'],
])('a port that could not work stops the start (%#)', async (config, cause) => {
  await expect(createGate(config).start()).rejects.toThrow(cause);
});
