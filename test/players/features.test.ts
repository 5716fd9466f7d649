import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineEvent, defineFeature, Game, Players, RedPoints } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore } from '../../src/store/index.ts';
import { Inbox } from '../support/clients.ts';
import { scratch } from '../support/scratch.ts';
import { act, Act, Bag, closed, Done, Hero, nextDone, startGame } from './support.ts';

const HOOKS = ['create', 'load', 'login', 'logout', 'daily', 'weekly', 'monthly'];
const recording = (heard) => (players) =>
  players.add(Bag, Object.fromEntries(HOOKS.map((name) => [name, async () => void heard.push(name)])));

async function leave(gate, client, id = 'ann') {
  client.socket.close();
  await expect.poll(async () => (await gate.admin.getPlayer({ id })).process).toBeNull();
}

function setClock(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  onTestFinished(() => vi.useRealTimers());
}

test('hooks run in the order of a life, and a second login in one process shares the loaded data', async () => {
  const heard = [];
  const gate = await startGame(recording(heard));
  await gate.join('ann');
  await leave(gate, await gate.join('ann'));
  await gate.join('ann');
  expect(heard.join(' ')).toBe('create load login logout login logout load login');
});

test("what logout changes is saved, and a plugin's onLeave still finds the player", async () => {
  let left;
  const gate = await startGame((players, { use }) => {
    players.add(Hero, { logout: async (hero, _, reason) => void (hero.name = await reason) });
    use(Game).onLeave((session) => (left = players.of(session).id));
  });
  await gate.join('ann');
  await gate.stop();
  expect([left, (await gate.stored('ann', 'hero')).name]).toEqual(['ann', 'stopping']);
});

test.each([
  ['throws', () => Promise.reject(new Error('no'))],
  ['hangs', () => new Promise(() => {})],
])('a create hook that %s refuses the login, and leaves nothing half-made', async (_, fault) => {
  let isBroken = true;
  const create = (bag) => ((bag.gold += 100), isBroken && fault());
  const gate = await startGame((players) => players.add(Bag, { create }), { limits: { turn_seconds: 0.2 } });
  await expect(gate.join('ann')).rejects.toThrow('cannot be logged in');
  isBroken = false;
  await gate.join('ann');
  expect(gate.players.find('ann').get(Bag).gold).toBe(100);
});

test.each([
  ['throws', () => Promise.reject(new Error('no'))],
  ['hangs', () => new Promise(() => {})],
])('a create hook that %s for a player who is online already leaves nothing half-made', async (_, fault) => {
  let isBroken = true;
  const create = (hero, player) => (hero.level++, (player.get(Bag).gold += 100), isBroken && fault());
  const logout = (bag) => bag.items.push('bye');
  const gate = await startGame((players) => players.add(Bag, { logout }), { limits: { turn_seconds: 0.2 } });
  const ann = await gate.join('ann');
  gate.players.find('ann').get(Bag).gold = 5;
  gate.players.add(Hero, { create });
  expect((await closed(ann)).reason).toBe('unavailable');
  await expect.poll(() => gate.stored('ann', 'bag')).toEqual({ gold: 5, items: ['bye'] });
  isBroken = false;
  await gate.join('ann');
  const player = gate.players.find('ann');
  expect([player.get(Hero).level, player.get(Bag)]).toEqual([2, { gold: 105, items: ['bye'] }]);
});

test('resets follow the wall clock of the time zone, once each, online and after an absence', async () => {
  const heard = [];
  const resets = () => heard.splice(0).filter((name) => name.endsWith('ly'));
  // A Sunday, on which New York's clocks went forward at 2:00.
  setClock('2027-03-14T08:59:00Z');
  const players = { save_seconds: 0.05, resets: { time_zone: 'America/New_York', hour: 5 } };
  const gate = await startGame(recording(heard), { players });
  const client = await gate.join('ann');
  expect(resets()).toEqual([]);
  vi.setSystemTime('2027-03-14T09:00:00Z');
  await expect.poll(() => heard).toEqual(['daily']);
  await leave(gate, client);
  await leave(gate, await gate.join('ann'));
  expect(resets()).toEqual(['daily']);
  vi.setSystemTime('2027-06-01T12:00:00Z');
  await gate.join('ann');
  await expect.poll(() => heard).toEqual(['load', 'daily', 'weekly', 'monthly', 'login']);
});

test('old data is upgraded and gains new defaults, and data from a newer version refuses the login', async () => {
  const store = new MemoryStore();
  const run = (feature) => startGame((players) => players.add(feature), { store });
  const Purse = defineFeature({
    name: 'bag',
    defaults: { coins: 0n, items: [], slots: 20 },
    upgrades: [({ gold, ...rest }) => ({ ...rest, coins: BigInt(gold) }), (bag) => void (bag.coins *= 2n ** 60n)],
  });
  const first = await run(Bag);
  await first.join('ann');
  first.players.find('ann').get(Bag).gold = 7;
  await first.stop();
  const second = await run(Purse);
  await second.join('ann');
  expect(second.players.find('ann').get(Purse)).toEqual({ coins: 7n * 2n ** 60n, items: [], slots: 20 });
  await second.stop();
  const stored = await second.stored('ann', 'bag');
  const third = await run(Bag);
  await expect(third.join('ann')).rejects.toThrow('cannot be logged in');
  expect(third.logs.at(-1).cause).toContain('has version 3, and this code knows only 1');
  expect(await third.stored('ann', 'bag')).toEqual(stored);
});

test("one player's async handlers and listeners run one at a time, and hold up nobody else", async () => {
  const Spent = defineEvent('spent');
  let open;
  const door = new Promise((resolve) => (open = resolve));
  const gate = await startGame((players) => {
    players.add(Bag);
    players.on(Act, ({ n }, player) => player.emit(Spent, n));
    players.onEvent(Spent, async (n, player) => {
      const { gold } = player.get(Bag);
      await (n === 1 && door);
      player.send(Done, { n: (player.get(Bag).gold = gold + n) });
    });
  });
  const [ann, bob] = [await gate.join('ann'), await gate.join('bob')];
  ann.send(Buffer.concat([act(1), act(10)]));
  bob.send(act(5));
  expect(await nextDone(bob)).toBe(5);
  open();
  expect([await nextDone(ann), await nextDone(ann)]).toEqual([1, 11]);
});

test('a handler that throws or hangs is reported, and the next one runs', async () => {
  const handler = ({ n }, player) => {
    if (n === 1) throw new Error('oops');
    return n === 2 ? new Promise(() => {}) : player.send(Done, { n });
  };
  const gate = await startGame((players) => players.on(Act, handler), { limits: { turn_seconds: 0.05 } });
  const ann = await gate.join('ann');
  ann.send(Buffer.concat([act(1), act(2), act(3)]));
  expect(await nextDone(ann)).toBe(3);
  expect(gate.logs.filter(({ level }) => level === 50)).toHaveLength(2);
});

test('a client that outruns its handlers is closed', async () => {
  const slow = () => new Promise((resolve) => setTimeout(resolve, 20));
  const gate = await startGame((players) => players.on(Act, slow), { limits: { waiting_turns: 3 } });
  const ann = await gate.join('ann');
  ann.send(Buffer.concat([1, 2, 3, 4, 5, 6].map(act)));
  expect((await closed(ann)).reason).toBe('limit');
});

test('red points are sent whole at login, then as one notice of those that changed', async () => {
  let computed = 0;
  let isEventOn = false;
  const gate = await startGame(
    (players, { use }) => {
      players.add(Bag);
      players.add(Hero);
      use(RedPoints).add('shop', 'bag.gold >= 10');
      use(RedPoints).add('loot', (player) => player.get(Bag).items.length);
      use(RedPoints).add('skill', (player) => (computed++, player.get(Hero).level > 1));
      use(RedPoints).add('event', () => isEventOn);
      players.on(Act, ({ n }, player) => Object.assign(player.get(Bag), { gold: n, items: [1, 2] }));
    },
    { players: { save_seconds: 300 } },
  );
  const ann = await gate.join('ann');
  expect(await ann.notices.next()).toEqual({ type: 'red_points', points: { shop: 0, loot: 0, skill: 0, event: 0 } });
  ann.send(act(10));
  expect((await ann.notices.next()).points).toEqual({ shop: 1, loot: 2 });
  await gate.players.update('ann', (player) => (player.get(Bag).gold = 0));
  expect((await ann.notices.next()).points).toEqual({ shop: 0 });
  expect(computed).toBe(1);
  isEventOn = true;
  gate.use(RedPoints).refresh();
  expect((await ann.notices.next()).points).toEqual({ event: 1 });
});

test('listeners hear of an update long before the next save is due', async () => {
  const heard = new Inbox();
  const listen = (players) => (players.add(Bag), players.onChange((_, features) => heard.push([...features])));
  const gate = await startGame(listen, { players: { save_seconds: 300 } });
  await gate.join('ann');
  await gate.players.update('ann', (player) => player.get(Bag).gold++);
  expect(await heard.next()).toEqual(['bag']);
});

test('a reload upgrades online players in place, and one that cannot is refused', async () => {
  const file = join(scratch(), 'shop.ts');
  const write = ({ upgrades = '', when = 'double >= 0', more = '' }) =>
    writeFileSync(
      file,
      `import { defineFeature, Players, RedPoints } from 'realmgate';
      import { definePacket, t } from 'realmgate/packets';
      const Act = definePacket({ name: 'Act', tag: 9, subject: 1, fields: { n: t.u32 } });
      const Done = definePacket({ name: 'Done', tag: 9, subject: 2, fields: { n: t.u32 } });
      const Bag = defineFeature({ name: 'bag', defaults: { gold: 0 }, upgrades: [${upgrades}] });
      export default { name: 'shop', modules: [({ use }) => ({ init() {
        const players = use(Players);
        players.on(Act, { when: '${when}' }, ({ n }, player) => player.send(Done, { n: (player.get(Bag).gold += n) }));
        players.addValue('double', (player) => player.get(Bag).gold * 2);
        players.add(Bag, { login: (bag) => void (bag.gold += 1) });
        use(RedPoints).add('rich', 'bag.gold > 1000');
        ${more}
      } })] };`,
    );
  write({});
  const gate = await startGame(undefined, { plugins: [file] });
  const reload = (change) => (write(change), gate.rest('POST', '/admin/plugins/shop/reload'));
  const ann = await gate.join('ann');
  const gold = (n) => (ann.send(act(n)), nextDone(ann));
  expect(await gold(4)).toBe(5);
  const held = gate.use(Players).find('ann').get(Bag);

  const more = `players.add(defineFeature({ name: 'hero', defaults: { level: 1 } }), { create: (hero) => (hero.level = 6) });`;
  const upgrades = '(bag) => void (bag.gold *= 10),';
  expect((await reload({ upgrades, more })).status).toBe(200);
  expect([await gold(1), held.gold]).toEqual([51, 51]);
  await expect.poll(() => gate.stored('ann', 'hero')).toEqual({ level: 6 });

  expect((await reload({})).body.message).toContain('has version 2, and this code knows only 1');
  expect((await reload({ upgrades: `${upgrades} () => { throw new Error('oops') }` })).body.message).toContain('oops');
  expect((await reload({ upgrades, when: 'duoble > 0' })).body.message).toContain('Did you mean "double"?');
  expect(await gold(1)).toBe(52);
  expect(ann.notices.all).toEqual([{ type: 'red_points', points: { rich: 0 } }]);
});
