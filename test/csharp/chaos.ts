import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Game } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
import { sessionIn, startBehindProxy } from '../client/support.js';
import { plugin } from '../support/gate.js';
import { joinCsharp } from '../support/mono.js';

const ADDRESSES = { darkrift: { tag: 2, subject: 1 }, feather: { header: '21' } };

/** Both ends count upwards while a proxy swallows bytes from a random one on and cuts, also in mid-resume. */
export async function countThroughCuts(framing, cuts, seed) {
  const upTo = (most) => (seed = (seed * 48271) % 0x7fffffff) % most;
  const Count = definePacket({ name: 'Count', ...ADDRESSES[framing], fields: { n: t.u32, filler: t.string } });
  const atServer = [];
  const listen = plugin(({ use }) => use(Game).on(Count, ({ n }) => atServer.push(n)));
  const { gate, proxy } = await startBehindProxy('tcp', { plugins: [listen] }, { protocol: framing });
  const client = await joinCsharp(gate, {}, { framing });
  const session = sessionIn(gate);
  const states = () => client.events.all.flatMap(({ state }) => state ?? []);

  let sent = 0;
  const traffic = setInterval(() => {
    for (let burst = upTo(4); burst > 0; burst--, sent++) {
      void client.send(Count.encode({ n: sent, filler: 'u'.repeat(upTo(400)) }));
      session.send(Count, { n: sent, filler: 'd'.repeat(upTo(400)) });
    }
  }, 4);
  try {
    for (let cut = 0; cut < cuts; cut++) {
      if (upTo(10) < 7) await expect.poll(() => states().at(-1)).toBe('Seated');
      else await sleep(upTo(250));
      if (upTo(10) < 2) proxy.allowances.push({ up: upTo(80), down: upTo(20) });
      proxy.swallow(upTo(900), upTo(900));
      await sleep(20 + upTo(60));
      proxy.cut();
      if (proxy.allowances.length > 0) {
        await expect.poll(() => proxy.allowances).toEqual([]);
        await sleep(20);
        proxy.cut();
      }
      await sleep(10);
    }
  } finally {
    clearInterval(traffic);
  }
  await expect.poll(() => Math.min(atServer.length, client.frames.all.length)).toBeGreaterThanOrEqual(sent);

  const unbroken = Array.from({ length: sent }, (_, n) => n);
  expect(atServer).toEqual(unbroken);
  expect(client.frames.all.map((bytes) => Count.decode(bytes).n)).toEqual(unbroken);
  expect(Math.min(proxy.swallowed.up, proxy.swallowed.down)).toBeGreaterThan(0);
  expect(states()).not.toContain('Lobby');
  return { sent, ...proxy.swallowed, resumes: states().filter((state) => state === 'Resuming').length };
}
