import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Players } from 'realmgate';
import { expect, test } from 'vitest';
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
    { gold: 1115, items: [] },
    { gold: 470, items: ['sword', 'sword'] },
  ]);
  expect(gate.logs.find(({ msg }) => msg === 'Read')).toMatchObject({ bank: 5, pages: [1, 0] });
  expect(gate.logs.map(({ msg }) => msg)).toEqual(expect.arrayContaining(['ann', 'mule is gone']));
});

test("the examples' types are inferred", { timeout: 300_000 }, () => {
  const mistakes = [
    "players.transact(['a', Guild.ref('b')], (_, guild) => guild.bnak)",
    "players.transact(['a', Guild.ref('b')], (ann) => ann.bank)",
    "players.transact(['a'], (_, __) => 0)",
    "const text: string = await sell('a', 'b', 'c', 1)",
  ];
  expect(typeFaultsOf(source(mistakes.map((code) => `// @ts-expect-error\n${code};\n`).join('')))).toEqual([]);
});
