import { Players } from 'realmgate';
import { expect, test } from 'vitest';
import { PLAYERS_TABLE, MemoryStore, Store } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { joinIo } from '../support/clients.ts';
import { startGate, TOKEN } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';
import { act, Act, Bag, closed, Done, failingStore, Hero, nextDone, startGame, withPlayers } from './support.ts';

const slowSaves = { players: { save_seconds: 300 } };

test("a guest's data outlives a restart of the embedded store, with no call to save", async () => {
  const shop = withPlayers((players) => {
    players.add(Bag);
    players.on(Act, ({ n }, player) => player.send(Done, { n: player.get(Bag).items.push(n) }));
  });
  const gate = await startGate({ store: undefined, data: scratch(), plugins: [shop], ...slowSaves });
  const { token, id } = (await gate.http('POST', '/lobby/guests')).body;
  const client = await joinIo(gate, { token });
  client.send(act(7));
  await nextDone(client);
  await gate.stop();
  await gate.start();
  await joinIo(gate, { token });
  expect(gate.use(Players).find(id).get(Bag).items).toEqual([7]);
});

test('a change through a reference that was kept is written behind', async () => {
  const gate = await startGame();
  await gate.join('ann');
  const sword = { wear: 0 };
  gate.players.find('ann').get(Bag).items.push(sword);
  await expect.poll(() => gate.stored('ann', 'bag')).toEqual({ gold: 0, items: [{ wear: 0 }] });
  sword.wear++;
  await expect.poll(() => gate.stored('ann', 'bag')).toEqual({ gold: 0, items: [{ wear: 1 }] });
});

test('a player with no change is not written', async () => {
  const store = failingStore();
  const gate = await startGame(undefined, { store });
  await gate.join('ann');
  await gate.join('bob');
  await gate.players.find('ann').save();
  const { stamp } = await store.get(PLAYERS_TABLE, 'ann');
  for (const gold of [1, 2, 3]) {
    gate.players.find('bob').get(Bag).gold = gold;
    await expect.poll(async () => (await gate.stored('bob', 'bag'))?.gold).toBe(gold);
  }
  expect((await store.get(PLAYERS_TABLE, 'ann')).stamp).toBe(stamp);
});

test('an async handler is never saved half-way', async () => {
  let finish;
  const gate = await startGame((players) => {
    players.add(Bag);
    players.on(Act, async (_, player) => {
      player.get(Bag).gold -= 10;
      await new Promise((resolve) => (finish = resolve));
      player.get(Bag).items.push('sword');
    });
  });
  const ann = await gate.join('ann');
  await gate.players.find('ann').save();
  ann.send(act(1));
  await expect.poll(() => finish).toBeDefined();
  await gate.join('bob');
  for (const gold of [1, 2]) {
    gate.players.find('bob').get(Bag).gold = gold;
    await expect.poll(async () => (await gate.stored('bob', 'bag'))?.gold).toBe(gold);
  }
  expect(await gate.stored('ann', 'bag')).toEqual({ gold: 0, items: [] });
  finish();
  await expect.poll(() => gate.stored('ann', 'bag')).toEqual({ gold: -10, items: ['sword'] });
});

test.each([
  ['a function', () => {}, /bag\.items\.0 cannot be saved: it is a function/],
  ['NaN', NaN, /is NaN/],
  ['a getter that throws', Object.defineProperty({}, 'worth', { enumerable: true, get: () => null.price }), /0\.worth/],
  ['an object of no class', Object.create(Object.create(null)), /bag\.items\.0 cannot be saved/],
  ['5 MiB of text', 'x'.repeat(5 << 20), /larger than 4 MiB/],
])("%s in one player's data blocks nobody else, and that player's last save stands", async (_, bad, message) => {
  const gate = await startGame();
  const client = await gate.join('ann');
  await gate.join('bob');
  const ann = gate.players.find('ann');
  ann.get(Hero).level = 2;
  await ann.save();
  ann.get(Hero).level = 3;
  ann.get(Bag).items.push(bad);
  gate.players.find('bob').get(Bag).gold = 5;
  await expect(ann.save()).rejects.toThrow(message);
  await expect.poll(async () => (await gate.stored('bob', 'bag'))?.gold).toBe(5);
  await expect.poll(() => gate.logs.find(({ msg }) => msg === 'A player cannot be saved')?.player).toBe('ann');
  expect((await closed(client)).reason).toBe('unavailable');
  await expect.poll(() => gate.logs.find(({ msg }) => msg.includes('last save stands'))?.cause).toMatch(message);
  await gate.join('ann');
  expect(gate.players.find('ann').get(Hero).level).toBe(2);
});

test('of two saves at once that the store refuses, neither claims to be durable', async () => {
  const gate = await startGame(undefined, slowSaves);
  await gate.join('ann');
  const ann = gate.players.find('ann');
  ann.get(Bag).items.push('x'.repeat(5 << 20));
  const outcomes = await Promise.allSettled([ann.save(), ann.save(), Promise.resolve().then(() => ann.save())]);
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual(['invalid', 'invalid', 'invalid']);
});

test('a player who cannot be saved is stopped at once, and what they moved between features exists once', async () => {
  const gate = await startGame();
  const client = await gate.join('ann');
  const ann = gate.players.find('ann');
  ann.get(Bag).items.push('sword');
  await ann.save();
  ann.get(Hero).name = ann.get(Bag).items.pop();
  ann.get(Bag).gold = NaN;
  await expect.poll(() => gate.logs.map(({ msg }) => msg)).toContain('A player cannot be saved');
  expect(gate.players.find('ann')).toBeUndefined();
  expect(await closed(client)).toMatchObject({ reason: 'unavailable', message: 'Your progress cannot be saved.' });
  await gate.join('ann');
  expect(JSON.stringify(gate.logs)).not.toContain('sword');
  const back = gate.players.find('ann');
  expect([back.get(Bag), back.get(Hero).name]).toEqual([{ gold: 0, items: ['sword'] }, '']);
});

test('a handler that catches a refused save and mends the data keeps its player', async () => {
  const gate = await startGame((players) => {
    players.add(Bag);
    players.on(Act, async ({ n }, player) => {
      player.get(Bag).gold = NaN;
      await player.save().catch(() => (player.get(Bag).gold = n));
    });
  });
  const client = await gate.join('ann');
  client.send(act(4));
  await expect.poll(async () => (await gate.stored('ann', 'bag'))?.gold).toBe(4);
  expect(gate.players.find('ann')).toBeDefined();
});

test('data of a feature that is not loaded is kept', async () => {
  const store = new MemoryStore();
  const full = await startGame(undefined, { store });
  await full.join('ann');
  full.players.find('ann').get(Hero).level = 9;
  await full.stop();
  const partial = await startGame((players) => players.add(Bag), { store });
  await partial.join('ann');
  partial.players.find('ann').get(Bag).gold = 4;
  await partial.stop();
  expect([(await full.stored('ann', 'hero')).level, (await full.stored('ann', 'bag')).gold]).toEqual([9, 4]);
});

test('through an outage players play on, logins wait, and the latest state lands, after a logout too', async () => {
  const store = failingStore();
  const gate = await startGame(undefined, { store });
  const [ann] = [await gate.join('ann'), await gate.join('bob')];
  store.fail();
  for (const id of ['ann', 'bob']) gate.players.find(id).get(Bag).gold = 8;
  await expect(gate.players.find('bob').save()).rejects.toMatchObject({ code: 'unavailable' });
  ann.socket.close();
  await expect.poll(() => gate.players.find('ann')).toBeUndefined();
  await expect(gate.join('cat')).rejects.toThrow('cannot be logged in just now');
  await expect(gate.join('ann')).rejects.toThrow('cannot be logged in just now');
  store.recover();
  for (const id of ['ann', 'bob']) await expect.poll(async () => (await gate.stored(id, 'bag'))?.gold).toBe(8);
  await expect.poll(async () => (await store.get(PLAYERS_TABLE, 'ann')).holder).toBeNull();
});

test('a write that timed out and lands first is built upon', async () => {
  const store = failingStore({ deadline: 20 });
  const gate = await startGame(undefined, { store, ...slowSaves });
  const client = await gate.join('ann');
  const ann = gate.players.find('ann');
  store.freeze();
  ann.get(Bag).gold = 1;
  await expect(ann.save()).rejects.toThrow('frozen');
  store.recover();
  await expect.poll(async () => (await gate.stored('ann', 'bag'))?.gold).toBe(1);
  ann.get(Bag).gold = 2;
  await ann.save();
  expect([(await gate.stored('ann', 'bag')).gold, client.notices.all]).toEqual([2, []]);
});

test('a write that timed out and arrives after a newer one changes nothing', async () => {
  const store = new MemoryStore();
  const gate = await startGame(undefined, { store, ...slowSaves });
  await gate.join('ann');
  const ann = gate.players.find('ann');
  let straggler;
  store.put = (...args) => {
    delete store.put;
    straggler = () => store.put(...args);
    return Promise.reject(new Error('timed out'));
  };
  ann.get(Bag).gold = 1;
  await expect(ann.save()).rejects.toThrow('timed out');
  ann.get(Bag).gold = 2;
  await ann.save();
  expect(await straggler()).toEqual([false]);
  expect((await gate.stored('ann', 'bag')).gold).toBe(2);
});

test('a process whose lease was taken writes nothing, and ends the session', async () => {
  const store = new MemoryStore();
  const gate = await startGame(undefined, { store, ...slowSaves });
  const client = await gate.join('ann');
  const taken = await store.patch(PLAYERS_TABLE, 'ann', { holder: 'other', epoch: 2, stamp: 'theirs' });
  const ann = gate.players.find('ann');
  ann.get(Bag).gold = 1;
  await expect(ann.save()).rejects.toMatchObject({ code: 'conflict' });
  expect((await closed(client)).reason).toBe('replaced');
  await gate.stop();
  expect(await store.get(PLAYERS_TABLE, 'ann')).toEqual(taken);
});

test('an idle player who was taken during an outage is let go when the store is back', async () => {
  const inner = new MemoryStore({ shared: true });
  const store = new FailingStore(inner);
  const gate = await startGame(undefined, { store, ...slowSaves });
  const client = await gate.join('ann');
  await gate.players.find('ann').save();
  store.fail();
  await inner.patch(PLAYERS_TABLE, 'ann', { holder: 'other', epoch: 2, stamp: 'theirs' });
  const metrics = () => fetch(`${gate.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
  await expect.poll(async () => (await metrics()).text()).toMatch(/^realmgate_players_unsaved\S* 1$/m);
  store.recover();
  expect((await closed(client)).reason).toBe('replaced');
});

test("a drain's deadline saves those inside", async () => {
  const gate = await startGame(undefined, slowSaves);
  const client = await gate.join('ann');
  gate.players.find('ann').get(Bag).gold = 3;
  await gate.admin.drainChannel({ id: 'one', seconds: 0.05 });
  expect((await closed(client)).reason).toBe('drained');
  await expect.poll(async () => (await gate.stored('ann', 'bag'))?.gold).toBe(3);
});

test('a malformed player refuses the login and is left as it is', async () => {
  const gate = await startGame();
  const doc = { id: 'ann', features: 'oops' };
  await gate.use(Store).put(PLAYERS_TABLE, [{ doc }]);
  await expect(gate.join('ann')).rejects.toThrow('cannot be logged in');
  expect(await gate.use(Store).get(PLAYERS_TABLE, 'ann')).toEqual(doc);
  expect(await gate.count()).toBe(0);
});

test('a player who has left cannot be changed by mistake', async () => {
  const gate = await startGame();
  const client = await gate.join('ann');
  const ann = gate.players.find('ann');
  client.socket.close();
  await expect.poll(async () => (await gate.admin.getPlayer({ id: 'ann' })).process).toBeNull();
  expect(() => ann.get(Bag)).toThrow('players.update()');
});
