import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { Game, Rooms } from 'realmgate';
import { defineCall, t } from 'realmgate/packets';
import { startGame } from 'realmgate/testing';
import { roomKind } from '../../src/rooms/settings.js';
import { Inbox } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { ask, client, guest, roomsOf } from './support.js';

const page = readFileSync(new URL('../../docs/guides/rooms.md', import.meta.url), 'utf8');
const examples = (language) =>
  Array.from(page.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')), ([, code]) => code);
const [joining, watching, locking, comingBack] = examples('js');
const AsyncFunction = (async () => {}).constructor;
const run = (code, names) => new AsyncFunction(...Object.keys(names), code)(...Object.values(names));

test("the clients' examples run on the page's configuration", async () => {
  const gate = await startGate(parse(examples('yaml')[0]));
  const [ann, bob, cy, di] = Array.from({ length: 4 }, () => client(gate));
  await run(joining, { ann, bob, cy, di });
  expect(await roomsOf(gate)).toMatchObject([
    { access: 'public', connections: 2, fields: { map: 'desert' } },
    { access: 'code', connections: 2, fields: { map: 'ice' } },
  ]);

  const { channel } = await ask(gate, { room: 'arena', fields: { map: 'ice' } });
  const lines = new Inbox();
  await run(watching, { client: ann, console: { log: (...words) => lines.push(words) } });
  expect(await lines.next()).toEqual([channel, 1, 4, { map: 'ice' }]);
});

test('a room is locked once it is full, and its player comes back', async () => {
  const gate = await startGate({ ...parse(examples('yaml')[0]), auth: { guests: true } });
  await run(locking, { game: gate.use(Game), rooms: gate.use(Rooms) });
  const play = (savedToken) => run(`${comingBack} return seat;`, { client: client(gate), savedToken });
  const tokens = await Promise.all([1, 2, 3, 4].map(async () => (await guest(gate)).token));
  const [{ channel }] = await Promise.all(tokens.map(play));
  expect(await play(tokens[0])).toMatchObject({ channel });
  expect(await roomsOf(gate)).toMatchObject([{ locked: true, connections: 4, fields: { phase: 'playing' } }]);
});

test('the dungeon opens for a player who asks, and has its monsters', async () => {
  const file = join(scratch(), 'dungeons.ts');
  writeFileSync(file, examples('ts')[0]);
  const game = await startGame({ plugins: [file], auth: { guests: true } });
  onTestFinished(game.stop);
  const Enter = defineCall({ name: 'Enter', tag: 3, subject: 1, request: { depth: t.u8 }, reply: {} });
  const Hit = defineCall({ name: 'Hit', tag: 3, subject: 2, request: {}, reply: { left: t.u16 } });
  const ann = await game.join({ token: (await client(game.gate).createGuest()).token });
  await ann.call(Enter, { depth: 2 });
  await expect.poll(() => ann.seat?.channel).toMatch(/^dungeon\./);
  expect(await ann.call(Hit, {})).toEqual({ left: 5 });
  await expect(ann.call(Enter, { depth: 1 })).rejects.toMatchObject({ code: 'busy' });
});

test('the page names every key of a kind', () => {
  expect(Object.keys(roomKind.shape).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
