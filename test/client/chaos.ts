import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Game } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
import { plugin } from '../support/gate.js';
import { clientOf, sessionIn, startBehindProxy } from './support.js';

const Count = definePacket({ name: 'Count', tag: 2, subject: 1, fields: { n: t.u32, filler: t.string } });

const seeded = (seed) => () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

/** Both ends count upwards while a proxy swallows bytes from a random one on and cuts, also in mid-resume. */
export async function countThroughCuts(transport, cuts, seed) {
  const random = seeded(seed);
  const upTo = (most) => Math.floor(random() * most);
  const atServer = [];
  const atClient = [];
  const listen = plugin(({ use }) => use(Game).on(Count, ({ n }) => atServer.push(n)));
  const { gate, proxy, url } = await startBehindProxy(transport, { plugins: [listen] });
  const client = clientOf(url, { transport });
  client.on(Count, ({ n }) => atClient.push(n));
  await client.join('one');
  const session = sessionIn(gate);

  let sent = 0;
  const traffic = setInterval(() => {
    for (let burst = upTo(4); burst > 0; burst--, sent++) {
      client.send(Count, { n: sent, filler: 'u'.repeat(upTo(100)) });
      session.send(Count, { n: sent, filler: 'd'.repeat(upTo(100)) });
    }
  }, 4);
  try {
    for (let cut = 0; cut < cuts && client.seat; cut++) {
      if (random() < 0.7) await expect.poll(() => client.state).not.toBe('resuming');
      else await sleep(upTo(250));
      proxy.swallow(upTo(500), upTo(500));
      await sleep(20 + upTo(60));
      proxy.cut();
      await sleep(5);
    }
  } finally {
    clearInterval(traffic);
  }
  await client.flush();

  const unbroken = Array.from({ length: sent }, (_, n) => n);
  expect(atServer).toEqual(unbroken);
  expect(atClient).toEqual(unbroken);
  expect(Math.min(proxy.swallowed.up, proxy.swallowed.down)).toBeGreaterThan(0);
  expect(client.seen.closed.all).toEqual([]);
  expect(client.buffered).toBe(0);
  return { sent, ...proxy.swallowed, resumes: client.seen.state.all.filter((state) => state === 'resuming').length };
}
