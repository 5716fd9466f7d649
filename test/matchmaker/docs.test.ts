import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { defineRanking, Matchmaker, Players, Presence, Rankings } from 'realmgate';
import { defineCall, definePacket, t } from 'realmgate/packets';
import { startGame } from 'realmgate/testing';
import { scratch } from '../support/scratch.js';
import { client, untilWaiting } from './support.js';

const page = readFileSync(new URL('../../docs/guides/matchmaker.md', import.meta.url), 'utf8');
const examples = (language) =>
  Array.from(page.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')), ([, code]) => code);
const [joining, conditions, playingOn] = examples('js');
const AsyncFunction = (async () => {}).constructor;
const run = (code, names) => new AsyncFunction(...Object.keys(names), code)(...Object.values(names));

const guest = (gate) => client(gate).createGuest();
const Begin = definePacket({ name: 'Begin', tag: 4, subject: 1, sentBy: 'server', fields: { team: t.u8 } });
const Goal = definePacket({ name: 'Goal', tag: 4, subject: 2, fields: {} });

test("the page's examples make one game", async () => {
  const file = join(scratch(), 'duels.ts');
  writeFileSync(file, examples('ts')[0]);
  const game = await startGame({ plugins: [file], auth: { guests: true } });
  onTestFinished(game.stop);
  const { gate } = game;
  const matchmaker = gate.use(Matchmaker);
  const Queue = defineCall({ name: 'Queue', tag: 4, subject: 3 });
  const Unqueued = definePacket({ name: 'Unqueued', tag: 4, subject: 4, fields: { message: t.string } });
  await run(playingOn, { matchmaker, players: gate.use(Players), presence: gate.use(Presence), Queue, Unqueued });

  const { id, token } = await guest(gate);
  const ann = await game.join({ token });
  await ann.call(Queue, {});
  await matchmaker.cancel(id);
  expect((await ann.next(Unqueued)).message).toContain('cancelled');
  await ann.call(Queue, {});
  await game.command('reload duels');
  await untilWaiting(gate, 1);

  const lines = [];
  const bob = client(gate, {}, (await guest(gate)).token);
  await run(joining, { client: bob, console: { log: (line) => lines.push(line) } });
  expect(lines).toEqual(['2 waiting, and about ? s to go']);
  expect(await ann.next(Begin)).toEqual({ team: 0 });
  ann.send(Goal, {});
  await expect.poll(() => gate.use(Rankings).top(defineRanking({ name: 'ladder' }))).toMatchObject([{ id, score: 25 }]);

  await run(conditions, { matchmaker });
  const ask = async (region) => game.join({ match: 'battle', region, token: (await guest(gate)).token });
  ask('us').catch(() => {});
  await expect.poll(() => game.command('matchmaker')).toMatch(/battle +arena +2, 2 +1 /);
  const [{ seat }] = await Promise.all(['eu', 'eu', 'eu', 'eu'].map(ask));
  expect(matchmaker.get(seat.channel).teams.flat()).toMatchObject(Array(4).fill({ traits: { region: 'eu' } }));
});
