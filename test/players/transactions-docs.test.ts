import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Players } from 'realmgate';
import { Client } from 'realmgate/client';
import { expect, test } from 'vitest';
import { play } from '../plugins/support.ts';
import { startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';
import { Bag } from './support.ts';
import { typeFaultsOf } from './type-faults.ts';

const page = readFileSync(new URL('../../docs/guides/transactions.md', import.meta.url), 'utf8');
const [first, ...rest] = Array.from(page.matchAll(/```ts\n(.*?)```/gs), ([, code]) => code);
const source = (more = '') => first.replace('// The examples below go here.', () => rest.join('') + more);

test('the examples run as one plugin', async () => {
  const file = join(scratch(), 'market.ts');
  writeFileSync(file, source('log.info({ bank: wolves?.bank, pages: [page.length, next.length] }, "Read");'));
  const gate = await startGate({ plugins: [file] });
  const bagOf = (id) => gate.use(Players).read(id, (player) => player.get(Bag));
  expect([await bagOf('ann'), await bagOf('bob')]).toEqual([
    { gold: 1085, items: ['sword'] },
    { gold: 500, items: ['sword'] },
  ]);
  expect(gate.logs.find(({ msg }) => msg === 'Read')).toMatchObject({ bank: 5, pages: [1, 0] });
  expect(gate.logs.map(({ msg }) => msg)).toEqual(expect.arrayContaining(['ann', 'mule is gone']));
});

test('of two buyers, one gets the sword of a seller who has left', async () => {
  const file = join(scratch(), 'market.ts');
  writeFileSync(file, first);
  const { Offer, Buy } = await import(file);
  const game = await play({ plugins: [file] });
  const guests = await Promise.all([1, 2, 3].map(() => new Client(game.gate.url).createGuest()));
  const [seller, ...buyers] = await Promise.all(guests.map(({ token }) => game.join({ token })));
  await seller.call(Offer, { item: 'sword', price: 30 });
  await seller.leave();
  const buy = (buyer) => buyer.call(Buy, { from: guests[0].id, item: 'sword', price: 30 }).catch(({ code }) => code);
  expect(await Promise.all(buyers.map(buy))).toEqual(expect.arrayContaining([{ gold: 70 }, 'gone']));
  expect(await game.gate.use(Players).read(guests[0].id, (player) => player.get(Bag))).toEqual({
    gold: 130,
    items: [],
  });
});

test("the examples' types are inferred", { timeout: 300_000 }, () => {
  const mistakes = [
    "players.transact(['a', Guild.ref('b')], (_, guild) => guild.bnak)",
    "players.transact(['a', Guild.ref('b')], (ann) => ann.bank)",
    "players.transact(['a'], (_, __) => 0)",
    "const text: string = await players.transact(['a'], () => 1)",
  ];
  expect(typeFaultsOf(source(mistakes.map((code) => `// @ts-expect-error\n${code};\n`).join('')))).toEqual([]);
});
