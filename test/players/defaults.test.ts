import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import { defineFeature } from 'realmgate';
import { expect, test } from 'vitest';
import { MemoryStore, PLAYERS_TABLE } from '../../src/store/index.ts';
import { scratch } from '../support/scratch.ts';
import { startGame, startPair } from './support.ts';

const bagOf = (defaults, upgrades) => defineFeature({ name: 'bag', defaults, upgrades });
const Bag = bagOf({ gold: 0, sword: 1 });

function sell(bag) {
  if (!bag.sword) return;
  delete bag.sword;
  bag.gold += 100;
}

/** Starts a process with this declaration, logs ann in and out, and gives her bag as she left it. */
async function visit(store, feature, play = () => {}) {
  const gate = await startGame((players) => players.add(feature), { store });
  await gate.join('ann');
  const bag = gate.players.find('ann').get(feature);
  play(bag);
  await gate.stop();
  return bag;
}

test('a deleted field stays deleted at later logins, until the game sets it again', async () => {
  const store = new MemoryStore();
  for (let login = 0; login < 3; login++) expect(await visit(store, Bag, sell)).toStrictEqual({ gold: 100 });
  await visit(store, Bag, (bag) => (bag.sword = 5));
  expect(await visit(store, Bag)).toStrictEqual({ gold: 100, sword: 5 });
});

test('it stays deleted through upgrades and declarations that lack it, while new fields get their defaults', async () => {
  const store = new MemoryStore();
  await visit(store, Bag, sell);
  await visit(store, bagOf({ gold: 0 }), (bag) => bag.gold++);
  const upgraded = bagOf({ coins: 0, sword: 1, shield: 1 }, [({ gold }) => ({ coins: gold })]);
  expect(await visit(store, upgraded)).toStrictEqual({ coins: 101, shield: 1 });
  await visit(store, upgraded, (bag) => delete bag.shield);
  expect(await visit(store, upgraded)).toStrictEqual({ coins: 101 });
});

test('data with no record of deletions gets a missing default once', async () => {
  const store = new MemoryStore();
  const features = { bag: { version: 1, day: '2020-01-01', data: { gold: 7 } } };
  await store.put(PLAYERS_TABLE, [{ doc: { id: 'ann', holder: null, epoch: 1, stamp: '', saved_at: '', features } }]);
  for (let login = 0; login < 2; login++) expect(await visit(store, Bag, sell)).toStrictEqual({ gold: 107 });
});

test('a reload brings new fields, and not one that was deleted since the last save', async () => {
  const file = join(scratch(), 'shop.js');
  const write = (defaults) =>
    writeFileSync(
      file,
      `import { defineFeature, Players } from 'realmgate';
      const Bag = defineFeature({ name: 'bag', defaults: ${JSON.stringify(defaults)} });
      export default { name: 'shop', modules: [({ use }) => ({ init: () => void use(Players).add(Bag) })] };`,
    );
  write(Bag.defaults);
  const gate = await startGame(undefined, { plugins: [file], players: { save_seconds: 300 } });
  await gate.join('ann');
  const bag = () => gate.players.find('ann').get(Bag);
  sell(bag());
  for (const defaults of [{ sword: 1 }, {}, { sword: 1 }]) {
    write({ gold: 0, shield: 1, ...defaults });
    await gate.admin.reloadPlugin({ name: 'shop' });
    expect(bag()).toStrictEqual({ gold: 100, shield: 1 });
  }
});

test.each(['here', 'elsewhere', 'offline'])(
  'an update deletes a field for good when the player is %s',
  async (where) => {
    const { a, b, store } = await startPair((players) => players.add(Bag));
    const client = await a.join('ann');
    if (where === 'offline') {
      client.socket.close();
      await expect.poll(async () => (await store.get(PLAYERS_TABLE, 'ann')).holder).toBeNull();
    }
    const { players } = where === 'here' ? a : b;
    for (let times = 0; times < 2; times++) await players.update('ann', (ann) => sell(ann.get(Bag)));
    expect(await players.read('ann', (ann) => ann.get(Bag))).toStrictEqual({ gold: 100 });
    await b.join('ann');
    expect(b.players.find('ann').get(Bag)).toStrictEqual({ gold: 100 });
  },
);
