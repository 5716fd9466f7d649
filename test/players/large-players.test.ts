import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editsBetween, jsonEdit, withEdits } from '../../src/players/saving/edits.ts';
import { readPlayer, writePlayer } from '../../src/players/saving/player-documents.ts';
import { MemoryStore, PLAYER_META_TABLE, PLAYERS_TABLE } from '../../src/store/index.ts';
import { Bag, startGame, startPair } from './support.ts';

const hoard = () => Array.from({ length: 4000 }, (_, id) => ({ id, kind: 'a rather long name' }));

test('edits turn one JSON value into another, and leave the first alone', () => {
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { depthSize: 'small' },
      fc.constantFrom(null, 0, 1, 'a'),
      fc.array(tie('json'), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'constructor'), tie('json'), { noNullPrototype: true }),
    ),
  }));
  const property = fc.property(json, json, (before, after) => {
    const text = JSON.stringify(before);
    const edits = JSON.parse(JSON.stringify(editsBetween(before, after, Infinity))).map((one) => jsonEdit.parse(one));
    expect(withEdits(before, edits)).toEqual(after);
    expect(JSON.stringify(before)).toBe(text);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test('small changes to a large player are small writes, from any process, and a logout leaves one document', async () => {
  const { a, b, store } = await startPair();
  const client = await a.join('ann');
  const ann = a.players.find('ann');
  const bag = Object.assign(ann.get(Bag), { items: hoard() });
  await ann.save();
  const whole = await store.get(PLAYERS_TABLE, 'ann');
  for (const change of [(bag) => bag.gold++, (bag) => bag.items.shift(), (bag) => bag.items[9].id++]) {
    change(bag);
    await ann.save();
    for (const gate of [a, b]) await gate.players.update('ann', (copy) => copy.get(Bag).gold++);
    expect((await readPlayer(store, 'ann')).features.bag.data).toEqual(bag);
  }
  expect([bag.gold, await store.get(PLAYERS_TABLE, 'ann')]).toEqual([7, whole]);
  expect(JSON.stringify(await store.list(PLAYER_META_TABLE)).length).toBeLessThan(1000);

  await b.players.update('ann', (copy) => void copy.get(Bag).items.reverse());
  expect(await a.stored('ann', 'bag')).toEqual(bag);
  bag.gold++;
  await ann.save();
  expect((await a.stored('ann', 'bag')).gold).toBe(7);
  client.socket.close();
  await expect.poll(() => store.list(PLAYER_META_TABLE)).toEqual([]);
  expect(await a.stored('ann', 'bag')).toEqual(bag);
});

test("a dead process's edits are kept, and its late write is refused", async () => {
  const store = new MemoryStore();
  const items = hoard();
  const fields = (gold) => ({
    id: 'ann',
    epoch: 1,
    holder: 'dead',
    features: { bag: { version: 1, day: null, data: { gold, items } } },
  });
  const last = await writePlayer(store, await writePlayer(store, undefined, fields(1)), fields(2));
  const gate = await startGame(undefined, { store });
  await gate.join('ann');
  expect(gate.players.find('ann').get(Bag).gold).toBe(2);
  expect(await writePlayer(store, last, fields(3))).toBeUndefined();
});

test('edits cannot take a player past the size limit', async () => {
  const gate = await startGame(undefined, { players: { save_seconds: 300 } });
  await gate.join('ann');
  const ann = gate.players.find('ann');
  ann.get(Bag).items.push('x'.repeat((4 << 20) - 20_000));
  await ann.save();
  ann.get(Bag).items.push('x'.repeat(30_000));
  await expect(ann.save()).rejects.toThrow('larger than 4 MiB');
  ann.get(Bag).items.pop();
});
