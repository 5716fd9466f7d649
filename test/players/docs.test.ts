import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Players } from 'realmgate';
import { definePacket, Distribution, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { playersSettings } from '../../src/players/index.ts';
import { frame, joinIo } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { manual } from '../support/manual.js';
import { scratch } from '../support/scratch.ts';
import { Bag, SECRET } from './support.ts';
import { typeFaultsOf } from './type-faults.ts';

const page = manual('guides/players', 'guides/logins');
const guards = /^## Guards$(.*?)^## /ms.exec(manual('reference/rules'))[1];
const blocks = (text, language) =>
  Array.from(text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);

/** The first example, with all the others where it says that they go. */
function source(more = '') {
  const [first, ...rest] = blocks(page + guards, 'ts');
  return first.replace('// The examples below go here.', () => rest.join('') + more);
}

function toServer(packet, value) {
  const header = { distribution: Distribution.server, tag: 2, subject: packet.subject };
  return frame(packet.definition.encode(value).slice(EMPTY), header);
}
const packet = (subject, fields) => ({ subject, definition: definePacket({ name: 'Any', tag: 2, subject, fields }) });
const EMPTY = packet(1, {}).definition.encode({}).length;
const [Buy, Gold] = [packet(1, { item: t.string }), packet(2, { gold: t.i64 })];
const [LogIn, Sell] = [packet(3, { token: t.string }), packet(4, {})];

test('the examples run as one plugin', async () => {
  const file = join(scratch(), 'shop.ts');
  writeFileSync(file, source('use(Game).onJoin(() => gift("ann@Aurora", "rose"));'));
  const channels = [channel('one'), ...parse(blocks(guards, 'yaml')[0]).channels];
  const gate = await startGate({ plugins: [file], channels });
  const gold = async (client) => Gold.definition.decode(await client.frames.next()).gold;

  const ann = await joinIo(gate, { invitation: 'letmein' });
  expect(await gold(ann)).toBe(100n);
  expect((await ann.notices.next()).points).toEqual({ shop: 1, bag: 0 });
  ann.send(Buffer.concat([toServer(Buy, { item: 'sword' }), toServer(Sell, {})]));
  expect(await gold(ann)).toBe(90n);
  expect((await ann.notices.next(({ type }) => type === 'announcement')).message).toBe('Reach level 10');
  await expect.poll(() => gate.use(Players).find('ann@Aurora').get(Bag).items.toSorted()).toEqual(['rose', 'sword']);
  const { quests } = (await gate.admin.getPlayer({ id: 'ann@Aurora' })).features;
  expect(quests).toMatchObject({ version: 2, data: { done: { $: 'set', value: ['first purchase'] } } });
  expect((await gate.ticket({ channel: 'test-realm', invitation: 'letmein' })).reason).toBe('rule');

  const guest = await joinIo(gate);
  guest.send(toServer(LogIn, { token: (await gate.http('POST', '/lobby/guests')).body.token }));
  expect(await gold(guest)).toBe(100n);
});

test("the examples' types are inferred", { timeout: 300_000 }, () => {
  const mistakes = [
    "players.find('a')?.get(Bag).gld",
    "players.find('a')?.emit(Claimed, 1)",
    'players.add(Bag, { daily: (bag) => (bag.gold = 1) })',
  ];
  const text = source(mistakes.map((code) => `// @ts-expect-error\n${code};\n`).join(''));
  expect(typeFaultsOf(text)).toEqual([]);
});

test('the configuration example is valid, and the table has the real defaults', () => {
  const schema = z.strictObject(playersSettings);
  expect(schema.parse(parse(blocks(page, 'yaml').join(''))).auth.guests).toBe(true);
  const leaves = (object, path) =>
    Object.entries(object).flatMap(([key, value]) =>
      typeof value === 'object' ? leaves(value, `${path}${key}.`) : `| \`${path}${key}\` | \`${value}\` |`,
    );
  const defaults = leaves(schema.parse({ auth: { jwt: { secret: SECRET } } }), '');
  for (const row of defaults.filter((row) => !row.includes(SECRET))) expect(page).toContain(row);
});
