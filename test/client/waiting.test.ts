import { expect, test } from 'vitest';
import { Inbox } from '../support/clients.js';
import { channel, startGate } from '../support/gate.js';
import { clientOf, joined, startBehindProxy, TRANSPORTS } from './support.js';

test.each(TRANSPORTS)(
  'over %s, asking again keeps a place in the queue, and cancelJoin keeps the seat',
  async (transport) => {
    const gate = await startGate({ channels: [channel('one'), channel('full', { max_connections: 1 })] });
    const request = { channel: 'full', queue: true };
    const seated = await joined(gate.url, {}, 'full');
    const [first, second] = [clientOf(gate.url, { transport }), await joined(gate.url, { transport })];
    const asked = first.join(request);
    await first.seen.queue.next();
    const cancelled = second.join(request).catch((error) => error.name);
    await second.seen.queue.next();

    const again = first.join(request);
    await seated.leave();
    expect(await Promise.all([asked, again])).toMatchObject([{ channel: 'full' }, { channel: 'full' }]);
    second.cancelJoin();
    expect(await cancelled).toBe('AbortError');
    await expect.poll(() => gate.admin.listQueues()).toEqual([]);
    await second.flush();
    expect(second.seat.channel).toBe('one');
  },
);

test('a silent link is reported long before it is given up, and a quiet channel is not', async () => {
  const { url, proxy } = await startBehindProxy('websocket');
  const stalls = new Inbox();
  const [client, quiet] = [url, `http://127.0.0.1:${proxy.target}`].map((to) =>
    clientOf(to, { transport: 'websocket' }),
  );
  quiet.on('stalled', () => stalls.push('quiet'));
  client.on('stalled', stalls.push);
  for (const one of [quiet, client]) await one.join('one');
  proxy.swallow();
  expect(await stalls.next()).toBe(true);
  expect(client.state).toBe('seated');
  proxy.cut();
  expect(await stalls.next()).toBe(false);
  expect(stalls.all).toEqual([true, false]);
});
