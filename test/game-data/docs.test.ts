// The manual's example, at a start and through reloads.
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GameData, z } from 'realmgate';
import { expect, test } from 'vitest';
import { play, project } from '../plugins/support.ts';
import { cli, realmgate } from '../support/command.ts';
import { plugin } from '../support/gate.ts';
import { typeErrorsIn } from '../support/type-check.ts';
import { tableOf } from './support.ts';

const page = readFileSync('docs/guides/game-data.md', 'utf8');
const files = Object.fromEntries(
  [/`(\S+)`:\n\n```csv\n(.*?)```/gs, /```ts\n\/\/ (\S+)\n(.*?)```/gs].flatMap((block) =>
    Array.from(page.matchAll(block), ([, name, text]) => [name, text]),
  ),
);
const items = (from, to) => files['items.csv'].replace(from, to);

async function startLoot(changed, plugins = []) {
  const { root, write } = project({ ...files, ...changed });
  return { root, write, ...(await play({ root, config_path: root, plugins: ['./loot.ts', ...plugins] })) };
}

test('the example type-checks, and its rows are typed', () => {
  const mistakes = `
    import { GameData, type Context, type RowOf } from 'realmgate';
    import { Items } from './tables.js';
    declare const use: Context['use'];
    const items = await use(GameData).load(Items);
    const row: RowOf<typeof Items> = items.get(1)!;
    export const total: number = row.price;
    // @ts-expect-error
    items.get('1');
    // @ts-expect-error
    row.price = 1;
    // @ts-expect-error
    row.colour;`;
  const { root } = project({ ...files, 'mistakes.ts': mistakes, 'package.json': '{ "type": "module" }' });
  expect(typeErrorsIn(root)).toEqual([]);
});

test('a bad cell stops the start with the message that the page shows', async () => {
  const [, shown] = /```text\n(.*?)\n```/s.exec(page);
  await expect(startLoot({ 'items.csv': items(',8,', ',eight,') })).rejects.toThrow(shown);
});

test('a reload swaps all tables or none, and tells the plugins whose tables changed', async () => {
  const heard = [];
  const listener = (file, column) =>
    plugin(async ({ use }) => {
      const table = await use(GameData).load(tableOf(file, { [column]: z.string() }));
      use(GameData).onReload(() => heard.push(table.get(1)[column]));
    }, column);
  const listeners = [listener('items.csv', 'name'), listener('other.csv', 'note')];
  const { root, write, command, gate } = await startLoot({ 'other.csv': 'id,note\n1,a' }, listeners);
  expect(await command('loot alpha')).toBe('Sword, Wolf pelt');

  // The first file is sound by itself, but a monster drops the row that it has lost.
  write('items.csv', items(/2,Wolf.*\n/, '').replace('Sword', 'Axe'));
  await expect(gate.admin.reloadGameData()).rejects.toThrow(
    /^monsters.csv, row 2, column drops: items.csv has no row with the id 2\..*The old game data stays in use/s,
  );
  expect([await command('loot alpha'), heard]).toEqual(['Sword, Wolf pelt', []]);

  write('monsters.csv', 'id,maxHp,drops\nalpha,90,1');
  expect(await command('reload-data')).toContain('items.csv');
  expect([await command('loot alpha'), heard]).toEqual(['Axe', ['Axe']]);
  expect(await gate.admin.reloadGameData()).toMatchObject({ changed: [] });

  rmSync(join(root, 'items.csv'));
  await expect(gate.admin.reloadGameData()).rejects.toThrow('There is no file');
  expect(await command('loot alpha')).toBe('Axe');
});

test('realmgate dev follows each save, and keeps the old data after a bad one', async () => {
  const { root, write } = project({ ...files, 'realmgate.yaml': 'listen: { port: 0 }\nplugins: [./loot.ts]' });
  const server = realmgate(['dev'], { cwd: root });
  const url = await server.url();
  const loot = async () => (await cli(root, ['console', '--url', url, 'loot', 'wolf'])).out;

  write('items.csv', items('pelt,8', 'fang,eight'));
  await expect.poll(() => server.output).toContain('items.csv, row 3, column price');
  expect(await loot()).toBe('Wolf pelt\n');

  // As spreadsheets save: beside the file, and then over it.
  write('items.tmp', items('pelt', 'fang'));
  renameSync(join(root, 'items.tmp'), join(root, 'items.csv'));
  await expect.poll(() => server.output).toContain('Reloaded items.csv');
  expect(await loot()).toBe('Wolf fang\n');
}, 60_000);
