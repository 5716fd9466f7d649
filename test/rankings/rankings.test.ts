import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineRanking, defineService, RealmgateError, Rankings, storeModule } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, SCORES_TABLE } from '../../src/store/index.ts';
import { Bag, failingStore, interceptCommit, startGame, startPair } from '../players/support.ts';
import { startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const Arena = defineRanking({ name: 'arena' });
const Laps = defineRanking({ name: 'laps', order: 'lowest', seasons: 'weekly' });

const start = async (config) => (await startGate(config)).use(Rankings);
const shown = async (places) => (await places).map(({ id, score, rank }) => `${rank} ${id} ${score}`);

function setDate(date) {
  vi.setSystemTime(date);
  onTestFinished(() => vi.useRealTimers());
}

test('scores are set, added to, kept if best and removed, and the earlier of equal ones wins', async () => {
  const rankings = await start();
  for (const id of ['cy', 'bob', 'ann', 'dee']) await rankings.set(Arena, id, 10);
  expect(await rankings.add(Arena, 'eve', 12)).toEqual({ id: 'eve', score: 12, rank: 1 });
  expect(await rankings.keepBest(Arena, 'bob', 9)).toEqual({ id: 'bob', score: 10, rank: 3 });
  await rankings.set(Arena, 'cy', 10);
  await rankings.keepBest(Arena, 'dee', 11);
  await rankings.add(Arena, 'eve', -2);
  expect(await shown(rankings.top(Arena))).toEqual(['1 dee 11', '2 cy 10', '3 bob 10', '4 ann 10', '5 eve 10']);
  await rankings.remove(Arena, 'bob');
  expect(await shown(rankings.top(Arena, 2, { offset: 1 }))).toEqual(['2 cy 10', '3 ann 10']);
  expect(await shown(rankings.around(Arena, 'eve', 1))).toEqual(['3 ann 10', '4 eve 10']);
  expect([await rankings.rank(Arena, 'bob'), await rankings.size(Arena)]).toEqual([undefined, 4]);
  expect(await shown(rankings.top({ ...Arena, order: 'lowest' }, 2))).toEqual(['1 cy 10', '2 ann 10']);
});

test('bad input is refused with its cause, and changes nothing', async () => {
  const rankings = await start();
  await rankings.set(Arena, 'ann', Number.MAX_VALUE);
  for (const [call, cause] of [
    [() => rankings.set(Arena, 'ann', NaN), 'score'],
    [() => rankings.set(Arena, 'ann', '7'), 'score'],
    [() => rankings.set(Arena, 7, 7), 'id'],
    [() => rankings.set(Arena, 'é'.repeat(1281), 7), '2,560 bytes'],
    [() => rankings.add(Arena, 'ann', Number.MAX_VALUE), 'too large'],
    [() => rankings.add(Arena, 'ann', -1, { key: 7 }), 'key'],
    [() => rankings.add(Arena, 'ann', -1, 'match 1'), 'object'],
    [() => rankings.top(Arena, 1001), 'count'],
    [() => rankings.top(Arena, 1, { season: 'last' }), 'no seasons'],
    [async () => defineRanking({ name: 'a/b' }), '"/"'],
  ])
    await expect(call()).rejects.toMatchObject({ code: 'invalid', message: expect.stringContaining(cause) });
  expect(await rankings.top(Arena)).toEqual([{ id: 'ann', score: Number.MAX_VALUE, rank: 1 }]);
});

test("a season ends at the players' reset, stays readable for one more, and is then deleted", async () => {
  const store = new MemoryStore();
  const resets = { time_zone: 'Asia/Shanghai', hour: 5, weekday: 'wednesday' };
  setDate('2027-01-06T04:59:00+08:00');
  const rankings = await start({ store, players: { resets } });
  for (const time of [62, 61, 63]) await rankings.keepBest(Laps, 'ann', time);
  setDate('2027-01-06T05:00:00+08:00');
  await rankings.keepBest(Laps, 'bob', 70);
  const both = () => Promise.all(['last', 'current'].map((season) => shown(rankings.top(Laps, 9, { season }))));
  expect(await both()).toEqual([['1 ann 61'], ['1 bob 70']]);
  const firstDays = (seasons) =>
    ['last', 'current'].map((season) => rankings.seasonOf({ ...Laps, seasons }, { season }));
  expect(['daily', 'weekly', 'monthly'].map(firstDays)).toEqual([
    ['2027-01-05', '2027-01-06'],
    ['2026-12-30', '2027-01-06'],
    ['2026-12-01', '2027-01-01'],
  ]);
  setDate('2027-01-13T05:00:00+08:00');
  expect(await both()).toEqual([['1 bob 70'], []]);
  await expect.poll(() => store.list(SCORES_TABLE)).toHaveLength(1);
});

test('two processes count every write and agree, and the one that is left has the same order', async () => {
  const { a, b } = await startPair();
  const both = [a, b].map((gate) => gate.use(Rankings));
  await both[0].size(Arena);
  await Promise.all(Array.from({ length: 900 }, (_, n) => both[n % 2].add(Arena, `p${Math.floor(n / 2)}`, 1)));
  const top = await both[0].top(Arena, 1000);
  expect(top.map(({ score }) => score)).toEqual(Array(450).fill(2));
  expect(await both[1].top(Arena, 1000)).toEqual(top);
  await a.stop();
  expect(await both[1].top(Arena, 1000)).toEqual(top);
  expect((await both[1].set(Arena, 'late', 2)).rank).toBe(451);
});

test('a write that nobody waits for is made before a stop', async () => {
  const store = new MemoryStore();
  const gate = await startGate({ store });
  for (const score of [1, 3, 2]) void gate.use(Rankings).set(Arena, 'ann', score);
  await gate.stop();
  expect(await shown((await start({ store })).top(Arena))).toEqual(['1 ann 2']);
});

test('in an outage writes are refused and reads go on', async () => {
  const store = failingStore();
  const rankings = await start({ store });
  await rankings.set(Arena, 'ann', 1);
  store.fail();
  await expect(rankings.set(Arena, 'ann', 2)).rejects.toMatchObject({ code: 'unavailable' });
  expect(await shown(rankings.top(Arena))).toEqual(['1 ann 1']);
  store.recover();
  expect((await rankings.add(Arena, 'ann', 5)).score).toBe(6);
});

test('a write that landed with no answer is found', async () => {
  const store = new MemoryStore();
  const rankings = await start({ plugins: [{ name: 'store', modules: [storeModule(() => store)] }] });
  interceptCommit(store, (commit) => commit().then(() => Promise.reject(new RealmgateError('unavailable', 'Lost.'))));
  await expect(rankings.set(Arena, 'ann', 2)).rejects.toThrow('Lost.');
  expect(await shown(rankings.top(Arena))).toEqual(['1 ann 2']);
});

test.each(['landed', 'did not land'])('an addition that %s with no answer counts once when repeated', async (fate) => {
  const store = new MemoryStore();
  const rankings = await start({ plugins: [{ name: 'store', modules: [storeModule(() => store)] }] });
  await rankings.set(Arena, 'ann', 1);
  let late;
  interceptCommit(store, async (commit) => {
    if (fate === 'landed') await commit();
    late = commit;
    throw new RealmgateError('unavailable', 'Lost.');
  });
  const award = () => rankings.add(Arena, 'ann', 5, { key: 'match 1' });
  await expect(award()).rejects.toThrow('Lost.');
  expect(await award()).toEqual({ id: 'ann', score: 6, rank: 1 });
  expect(await late()).toBe(false);
});

test('a key counts for one ranking and id, in every process and season', async () => {
  const { a, b } = await startPair();
  const award = (gate, ranking, id) => gate.use(Rankings).add(ranking, id, 5, { key: 'match 1' });
  const awards = [a, b].flatMap((gate) => [Arena, Laps].flatMap((one) => ['ann', 'bob'].map((id) => [gate, one, id])));
  const places = await Promise.all(awards.map((args) => award(...args)));
  expect(places.map(({ score }) => score)).toEqual(Array(8).fill(5));
  await a.stop();
  expect((await award(b, Arena, 'ann')).score).toBe(5);
  expect(await award(b, { ...Laps, seasons: 'daily' }, 'ann')).toBeUndefined();
});

test.each(['a', 'b'])("deleting a player from process %s removes their scores, and no guild's", async (from) => {
  const Guilds = defineRanking({ name: 'guilds', players: false });
  const pair = await startPair((players, { use }) => {
    const logout = (_, { id }) => [1, 2, 3].forEach((score) => void use(Rankings).set(Arena, id, score));
    players.add(Bag, { logout });
  });
  const rankings = pair.b.use(Rankings);
  setDate(Date.now() - 7 * 86_400_000);
  await rankings.set(Laps, '7', 60);
  vi.useRealTimers();
  for (const ranking of [Arena, Laps, Guilds]) for (const id of ['7', '77']) await rankings.set(ranking, id, 5);
  await pair.a.join('7');
  await pair[from].players.delete('7');
  await pair.a.stop();
  const tops = [[Arena], [Laps], [Laps, 9, { season: 'last' }], [Guilds]].map((args) => shown(rankings.top(...args)));
  expect(await Promise.all(tops)).toEqual([['1 77 5'], ['1 77 5'], [], ['1 7 5', '2 77 5']]);
  expect(await pair.store.list(SCORES_TABLE)).toHaveLength(4);
});

test('a deletion also reaches rankings that no process has read since its start', async () => {
  const store = new MemoryStore();
  const first = await startGame(undefined, { store });
  await first.players.create('ann');
  for (const name of ['a', 'a-b', 'a0', 'b']) await first.use(Rankings).set({ ...Laps, name }, 'ann', 1);
  await first.stop();
  await (await startGame(undefined, { store })).players.delete('ann');
  expect(await store.list(SCORES_TABLE)).toEqual([]);
});

test('a game keeps its own plugin and service called "rankings"', async () => {
  const Own = defineService('rankings');
  const modules = [({ provide }) => ({ awake: () => provide(Own, { isOwn: true }) })];
  const gate = await startGate({ plugins: [{ name: 'rankings', modules }] });
  expect([gate.use(Own).isOwn, await gate.use(Rankings).size(Arena)]).toEqual([true, 0]);
});

test("the page's examples run as one plugin", async () => {
  const page = readFileSync(new URL('../../docs/guides/rankings.md', import.meta.url), 'utf8');
  const [first, ...rest] = Array.from(page.matchAll(/```ts\n(.*?)```/gs), ([, code]) => code);
  const file = join(scratch(), 'arena.ts');
  writeFileSync(file, first.replace('// The examples below go here.', rest.join('')));
  const gate = await startGate({ plugins: [file] });
  expect(gate.logs).toContainEqual(expect.objectContaining({ id: 'ann', score: 1500, rank: 2 }));
  expect(await shown(gate.use(Rankings).top(Arena, 1))).toEqual(['1 ann 1530']);
  expect(await shown(gate.use(Rankings).top(Laps))).toEqual(['1 ann 61.2']);
});
