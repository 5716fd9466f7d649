import { expect, test } from 'vitest';
import { tcp } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

test('IPv4 clients behind a proxy that listens on IPv6 do not count as one address', async () => {
  const gate = await startGate({
    channels: [channel('one', { admission: 'open', proxy_protocol: true })],
    trust_proxy: ['loopback'],
    limits: { connections_per_address: 1 },
  });
  const { port } = await gate.row('one');
  const mapped = (last) => `${'00'.repeat(10)}ffffcb0071${last}`;
  for (const header of [
    Buffer.from(`0d0a0d0a000d0a515549540a21210024${mapped('01')}${mapped('ff')}12341234`, 'hex'),
    Buffer.from(`0d0a0d0a000d0a515549540a21210024${mapped('02')}${mapped('ff')}12341234`, 'hex'),
    'PROXY TCP6 ::FFFF:203.0.113.3 ::1 1 1\r\n',
    'PROXY TCP6 0:0:0:0:0:ffff:cb00:7104 ::1 1 1\r\n',
  ]) {
    const client = await tcp(port);
    client.send(header);
    await client.read(4);
  }
  const addresses = (await gate.admin.listSessions()).map(({ address }) => address);
  expect(addresses).toEqual(['203.0.113.1', '203.0.113.2', '203.0.113.3', '203.0.113.4']);
});

test('a Host header longer than any name is refused, since the list would repeat it for each channel', async () => {
  const gate = await startGate({ channels: [channel('one', { ip: undefined })] });
  const client = await tcp(Number(new URL(gate.url).port));
  client.send(`GET /lobby/servers HTTP/1.1\r\nhost: ${'a'.repeat(10_000)}.localhost\r\n\r\n`);
  expect(await client.line()).toBe('HTTP/1.1 400 Bad Request');
});
