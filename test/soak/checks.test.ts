// The soak is only as good as its checks, so each is shown to fail.
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { checkTotals, Diary, Mailbox } from './ledger.ts';
import { judgeMemory } from './memory.ts';
import { Outages } from './outages.ts';
import { World } from './world.ts';

const saved = (...latest) => ({ ink: latest.length, total: latest.length, latest });

/** It has sent the lines 1 to 5, and knows that 1 and 2 are saved. */
function diary() {
  const made = new Diary();
  while (made.nextLine() < 5);
  made.acknowledge(saved(1, 2));
  return made;
}

test('lines that were not acknowledged may be there or not', () => {
  for (const sound of [saved(1, 2), saved(1, 2, 5), saved(1, 2, 3, 4, 5)])
    expect(() => diary().check(sound)).not.toThrow();
});

test.each([
  ['Lost', saved()],
  ['Lost', saved(1, 3)],
  ['Lost', saved(2, 3)],
  ['Duplicated', saved(1, 2, 3, 3)],
  ['Half of a change', { ...saved(1, 2), ink: 3 }],
])('a wrong diary is caught: %s', (message, wrong) => {
  expect(() => diary().check(wrong)).toThrow(message);
});

/** The letter 1 got no answer, and 2 was acknowledged. */
function mailbox() {
  const made = new Mailbox();
  made.nextLetter();
  made.acknowledge(made.nextLetter());
  return made;
}

test('a letter that is missing, doubled or back after it was taken is caught', () => {
  expect(() => mailbox().expect()(['2', '1'])).not.toThrow();
  expect(() => mailbox().expect()(['1'])).toThrow('Lost');
  expect(() => mailbox().expect()(['2', '2'])).toThrow('Duplicated');
  const emptied = mailbox();
  emptied.take(['2']);
  emptied.expect()([]);
  expect(() => emptied.expect()(['2'])).toThrow('Duplicated');
});

test('taking the mail with no answer excuses letters only until the next save', () => {
  const unsure = mailbox();
  unsure.take(undefined);
  unsure.expect()([]);
  unsure.acknowledge(unsure.nextLetter());
  expect(() => unsure.expect()([])).toThrow('Lost: the letters 3');
});

test.each([
  ['swords', { items: ['sword', 'sword', 'tail'] }],
  ['gold', { items: ['sword', 'tail', 'tail'] }],
  ['gold', { gold: 91 }],
  ['gold', { letters: [] }],
  ['ratings', { rating: 1516 }],
])('a wrong sum of %s is caught', (what, change) => {
  const hero = { gold: 90, items: ['sword', 'tail'], letters: [{ gold: 5 }], rating: 1500 };
  checkTotals([hero], [{ bank: 10 }]);
  expect(() => checkTotals([{ ...hero, ...change }], [{ bank: 10 }])).toThrow(what);
});

const ann = { id: 'ann', client: { seat: { channel: 'town' } } };
const session = { identity: 'ann', channel: 'town' };
const listOf = (counts) => ({ Aurora: Object.entries(counts).map(([id, connections]) => ({ id, connections })) });

/** A world of three seats a channel, whose server has Ann in the town unless these answers say otherwise. */
function worldWith(changes) {
  const answers = {
    '/lobby/servers': listOf({ town: 1, forest: 0 }),
    '/admin/sessions': [session],
    '/admin/processes': [{ reachable: true }, { reachable: true }],
    '/admin/open-rooms': [],
    ...changes,
  };
  const world = Object.assign(new World(undefined, scratch(), 3), { patienceSeconds: 0 });
  world.fail = (message) => world.failures.push(message);
  world.servers[0].call = async (path) => answers[path];
  return world;
}

test.each([
  ['a player who is seated twice', { '/admin/sessions': [session, { ...session, channel: 'forest' }] }],
  ['a player who is in no channel', { '/admin/sessions': [] }],
  ['a seat that has leaked', { '/lobby/servers': listOf({ town: 2, forest: 0 }) }],
  ['a room that has leaked', { '/admin/open-rooms': [{ id: 'arena.1' }] }],
  ['a process that is gone', { '/admin/processes': [{ reachable: true }, { reachable: false }] }],
])('%s is caught', async (_, changes) => {
  await worldWith({}).agreement([ann]);
  await expect(worldWith(changes).agreement([ann])).rejects.toThrow('The counts are wrong');
});

test('a channel that does not return, or does not save, is caught', async () => {
  await expect(worldWith({ '/lobby/servers': listOf({ town: 1 }) }).recovery()).rejects.toThrow('lists only');
  await expect(worldWith({}).recovery()).rejects.toThrow('acknowledges no save');
});

test('too many in a channel or a room, and a hero who is seen twice, are caught', async () => {
  const world = worldWith({ '/lobby/servers': listOf({ town: 4, forest: 0 }) });
  await world.recovery().catch(() => undefined);
  for (const session of [3, 4]) world.checkSeat({ session, channel: 'town' });
  for (const session of [4, 5]) world.checkSeat({ session, channel: 'arena.1' });
  for (const name of ['Bob', 'Ann']) world.checkView([{ name: 'Ann' }, { name }]);
  expect(world.failures.join('\n')).toMatch(/^.*"town":4.*\n.*4 in town.*\n.*5 in arena.*\n.*twice.*Ann,Ann$/);
});

test('a failed transfer is excused only if a process that it needs went down meanwhile, or by a long outage', () => {
  const outages = new Outages();
  outages.begin([{ id: 'a1', channels: ['town'], addresses: ['127.0.0.1:4000'] }], 10_000);
  outages.end(50_000);
  const excuse = (channel, since, now) => outages.excuseFor({ channel, since }, now);
  for (const channel of ['town', 'arena.a1.7']) expect(excuse(channel, 9000, 12_000)).toBe('its destination went down');
  for (const channel of ['forest', 'arena.b2.7']) expect(excuse(channel, 9000, 12_000)).toBeUndefined();
  expect(excuse('town', 51_000, 90_000)).toBeUndefined();
  expect(excuse('forest', 9000, 40_000)).toBe('a long outage');
  expect(excuse('forest', 40_000, 80_000)).toBeUndefined();
  const through = (needsPort) => outages.excuseFor({ channel: 'forest', since: 9000, needsPort }, 12_000);
  expect([through('4000'), through('4001')]).toEqual(['not resumable, and its gateway went down', undefined]);
});

test('a leak is told from warming up, and a short life is not judged', () => {
  const life = (seconds, bytesAt) =>
    Array.from({ length: seconds / 10 }, (_, n) => ({ age: n * 10, bytes: bytesAt(n * 10) }));
  expect(judgeMemory(life(700, (age) => age * 10_000)).isFlat).toBe(false);
  expect(judgeMemory(life(700, (age) => Math.min(age, 100) * 100_000)).isFlat).toBe(true);
  expect(judgeMemory(life(200, (age) => age * 10_000))).toBeUndefined();
});
