import { Entities, Game } from 'realmgate';
import { describe, expect, test, vi } from 'vitest';
import { RecentBytes } from '../../src/game/recent-bytes.ts';
import { joined, sessionIn, startBehindProxy, TRANSPORTS } from '../client/support.ts';
import { Random } from '../fuzz/random.ts';
import { joinTcp } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';
import { Hero, heroAt } from './support.ts';

/** A crowd that walks, and changes its names to `nameBytes` of text, at each tick until `crowd.isResting`. */
function walking(crowd, nameBytes) {
  const execute = () => {
    if (crowd.isResting) return;
    crowd.ticks++;
    for (const one of crowd) Object.assign(one, { x: one.x + 1, name: String(crowd.ticks).padEnd(nameBytes) });
  };
  crowd.ticks = 0;
  return { name: 'walking', modules: [() => ({ execute })] };
}

function fill(gate, crowd) {
  const entities = gate.use(Entities).of(gate.use(Game).channels.get('one'));
  for (let n = 0; n < 100; n++) crowd.push(entities.spawn(Hero, heroAt(n)));
  entities.setView(sessionIn(gate));
  return entities;
}

const ticksPass = (crowd, count, from = crowd.ticks) => expect.poll(() => crowd.ticks - from).toBeGreaterThan(count);

describe.each(TRANSPORTS)('by %s', (transport) => {
  test.each([
    ['noticed', (proxy) => proxy.cut()],
    ['silent', (proxy) => proxy.swallow()],
  ])('a %s drop that outlasts the resume buffer ends with the present', async (_, drop) => {
    const crowd = [];
    const config = { tick_rate: 200, plugins: [walking(crowd, 10)], limits: { resume_bytes: 65_536 } };
    const { gate, proxy, url } = await startBehindProxy(transport, config);
    const client = await joined(url, { transport });
    const receipts = vi.spyOn(sessionIn(gate), 'takeReceipt');
    const entities = fill(gate, crowd);
    await expect.poll(() => receipts.mock.calls.length).toBeGreaterThan(0);
    proxy.isDown = true;
    drop(proxy);
    await ticksPass(crowd, 100);
    entities.despawn(crowd.pop());
    crowd.push(entities.spawn(Hero, heroAt(-5)));
    crowd.isResting = true;
    proxy.isDown = false;
    proxy.cut();
    await expect.poll(() => client.entities.all(Hero)).toEqual(crowd.map((one) => ({ ...one, gold: undefined })));
    expect(client.seen.closed.all).toEqual([]);
  });
});

test('a client that stops reading gets fewer updates, and is not cut off', async () => {
  const crowd = [];
  const gate = await startGate({ tick_rate: 200, plugins: [walking(crowd, 2000)] });
  const client = await joinTcp(gate);
  const session = sessionIn(gate);
  client.socket.pause();
  fill(gate, crowd);
  await expect.poll(() => session.isBehind).toBe(true);
  await ticksPass(crowd, 30);
  crowd.isResting = true;
  client.socket.resume();
  await client.frames.next((frame) => frame.includes(String(crowd.ticks).padEnd(2000)));
  expect([session.hasEnded, client.frames.all.length < crowd.ticks - 25]).toEqual([false, true]);
});

test("the client's receipts keep the server's buffer small", async () => {
  const crowd = [];
  const gate = await startGate({ tick_rate: 20, plugins: [walking(crowd, 5)] });
  await joined(gate.url, { transport: 'tcp' });
  const confirm = vi.spyOn(RecentBytes.prototype, 'confirm');
  fill(gate, crowd);
  await expect.poll(() => confirm.mock.lastCall?.[0]).toBeGreaterThan(24_000);
  expect(confirm.mock.contexts[0].since(12_000)).toBeUndefined();
  confirm.mockRestore();
});

test('the buffer gives back exactly what was neither confirmed nor pushed out', () => {
  const random = new Random(1);
  for (const limit of [100, 50_000, 300_000]) {
    const recent = new RecentBytes(limit);
    const stream = Buffer.from(Array.from({ length: 2_000_000 }, (_, at) => at % 251));
    for (let confirmed = 0, steps = 0; recent.total < 1_700_000 && steps < 400; steps++) {
      recent.append(stream.subarray(recent.total, recent.total + random.int(random.pick([10, 10, 3000, 200_000]))));
      if (random.chance(0.3)) recent.confirm((confirmed = Math.max(confirmed, recent.total - random.int(2000))));
      const oldest = Math.max(confirmed, recent.total - limit);
      expect(stream.subarray(oldest, recent.total).equals(recent.since(oldest))).toBe(true);
      expect(recent.since(oldest - 1)).toBeUndefined();
    }
  }
});
