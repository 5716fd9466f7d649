import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { MemoryStore, PLAYERS_TABLE } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { clientOf, TRANSPORTS } from '../client/support.ts';
import { channel } from '../support/gate.ts';
import { Act, Bag, Done, failingStore, startGame, startPair, tokenOf } from './support.ts';

const channels = [channel('one'), channel('two')];
const arrival = (client) => client.seen.joined.next(({ channel }) => channel === 'two');

async function play(gate, transport) {
  const client = clientOf(gate.url, { transport });
  await client.join({ channel: 'one', token: await tokenOf('ann') });
  return client;
}

describe.each(TRANSPORTS)('by %s', (transport) => {
  test('within one process the player stays loaded, so it works while the store is down', async () => {
    const hooks = [];
    const store = failingStore();
    const note = (name) => (_bag, _player, reason) => void hooks.push(reason ?? name);
    const setUp = (players) => players.add(Bag, { load: note('load'), login: note('login'), logout: note('logout') });
    const gate = await startGame(setUp, { store, channels });
    const client = await play(gate, transport);
    const player = gate.players.find('ann');
    store.fail();
    player.get(Bag).gold = 7;
    await expect(player.save()).rejects.toMatchObject({ code: 'unavailable' });
    expect(await player.session.transfer('two')).toBeUndefined();
    await arrival(client);
    expect(gate.players.find('ann')).toBe(player);
    expect(hooks).toEqual(['load', 'login', 'transferred', 'login']);
    store.recover();
    await expect.poll(() => gate.stored('ann', 'bag')).toMatchObject({ gold: 7 });
  });

  test("answers of the player's waiting handlers arrive before the move", async () => {
    const gate = await startGame(
      (players) =>
        players.on(Act, async ({ n }, player) => {
          if (n === 0) await player.session.transfer('two');
          await sleep(20);
          player.send(Done, { n });
        }),
      { channels },
    );
    const [client, done] = [await play(gate, transport), []];
    client.on(Done, ({ n }) => done.push(n));
    for (const n of [0, 1, 2]) client.send(Act, { n });
    await arrival(client);
    expect(done).toEqual([0, 1, 2]);
  });
});

test('a player who never arrives is saved and let go', async () => {
  const gate = await startGame(undefined, { channels, limits: { ticket_seconds: 1, resume_seconds: 0.1 } });
  await gate.join('ann');
  const player = gate.players.find('ann');
  player.get(Bag).gold = 3;
  await player.session.transfer('two');
  await expect.poll(() => gate.admin.getPlayer({ id: 'ann' })).toMatchObject({ process: null });
  expect([await gate.stored('ann', 'bag'), await gate.count('two')]).toMatchObject([{ gold: 3 }, 0]);
});

describe('to another process', () => {
  async function start(second) {
    const store = new FailingStore(new MemoryStore({ shared: true }));
    const pair = await startPair(undefined, second, store);
    const client = await play(pair.a, 'tcp');
    const player = pair.a.players.find('ann');
    player.get(Bag).gold = 5;
    return { ...pair, client, player };
  }

  test('is refused while the store is down, and the player plays on', async () => {
    const { a, b, store, player } = await start();
    store.fail();
    expect(await player.session.transfer('two')).toMatchObject({ reason: 'unavailable' });
    store.recover();
    expect([a.players.find('ann').session.hasEnded, await b.count('two')]).toEqual([false, 0]);
  });

  test("is refused if the player's data does not load there", async () => {
    const broken = { ...Bag, upgrades: [() => 'no object'] };
    const { a, player } = await start({ setUp: (players) => players.add(broken) });
    expect(await player.session.transfer('two')).toMatchObject({ reason: 'unavailable' });
    expect(a.players.find('ann').session.hasEnded).toBe(false);
  });

  test('does not land on a copy of the player that its target has yet to find outdated', async () => {
    const { a, b, store } = await startPair();
    await b.join('ann');
    // As another process leaves them, when it has taken them while this one was paused.
    const { epoch } = await store.get(PLAYERS_TABLE, 'ann');
    await store.patch(PLAYERS_TABLE, 'ann', { epoch: epoch + 1, holder: null, stamp: 'taken' });
    const client = await play(a, 'tcp');
    const player = a.players.find('ann');
    player.get(Bag).gold = 5;
    expect(await player.session.transfer('two')).toBeUndefined();
    await arrival(client);
    expect(b.players.find('ann').get(Bag).gold).toBe(5);
  });

  test('outlasts an outage that begins after it was promised, and a new rule', async () => {
    const { b, store, client, player } = await start();
    await b.admin.updateChannel({ id: 'two', rule: 'bag.gold >= 5' });
    expect(await player.session.transfer('two')).toBeUndefined();
    player.get(Bag).gold = 4;
    store.fail();
    await client.seen.retry.next();
    store.recover();
    await arrival(client);
    expect(b.players.find('ann').get(Bag).gold).toBe(4);
  });
});
