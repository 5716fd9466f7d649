import { setTimeout as sleep } from 'node:timers/promises';
import { Admission, defineEvent, refuse } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { PLAYERS_TABLE } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { joinIo } from '../support/clients.ts';
import { channel } from '../support/gate.ts';
import { sharedStore } from '../support/shared-store.ts';
import { act, Act, Bag, closed, Done, Hero, nextDone, startGame, startPair, tokenOf } from './support.ts';

/** The channel `one`, and a channel `two` in the same process or in another. */
const layouts = {
  'one process': async (setUp) => {
    const a = await startGame(setUp, { channels: [channel('one'), channel('two')] });
    return { a, b: a };
  },
  'two processes': startPair,
};

describe.each(Object.keys(layouts))('in %s', (layout) => {
  const start = layouts[layout];

  test('a new login ends the old one with a reason, and starts from its last data', async () => {
    const { a, b } = await start((players) =>
      players.add(Bag, { logout: async (bag) => void bag.items.push(await 'bye') }),
    );
    const old = await a.join('ann');
    a.players.find('ann').get(Bag).gold = 5;
    await b.join('ann', { channel: 'two' });
    expect((await closed(old)).reason).toBe('replaced');
    expect(b.players.find('ann').get(Bag)).toEqual({ gold: 5, items: ['bye'] });
    expect(await a.admin.listSessions()).toMatchObject([{ channel: 'two' }]);
  });

  test('a login that is refused disturbs nothing', async () => {
    const { a, b } = await start((players, { use }) => {
      players.on(Act, ({ n }, player) => player.send(Done, { n }));
      use(Admission).enter(({ applicant }) => applicant.request.late && refuse('auth', 'Not you.'));
    });
    const old = await a.join('ann');
    await expect(b.join('ann', { channel: 'two', late: true })).rejects.toThrow('Not you.');
    await b.admin.updateChannel({ id: 'two', max_connections: 0 });
    await expect(b.join('ann', { channel: 'two' })).rejects.toThrow('full');
    old.send(act(1));
    expect([await nextDone(old), old.notices.all]).toEqual([1, []]);
  });

  test('a player who changes channel on one socket hears of no replacement', async () => {
    const { a } = await start();
    const ann = await a.join('ann');
    const token = await tokenOf('ann');
    for (const id of ['two', 'two', 'one', 'one']) expect((await ann.join({ channel: id, token })).status).toBe(1);
    await ann.ask('get_active_servers');
    expect([ann.notices.all, (await a.admin.listSessions()).length]).toEqual([[], 1]);
  });

  test('a transfer from a handler needs no new login, and passes a rule on the latest data', async () => {
    const { a, b } = await start((players) => {
      players.verify(({ request }) => (request.once && unused.delete(request.once) ? { id: 'ann' } : undefined));
      players.add(Hero);
      players.on(Act, ({ n }, player) => ((player.get(Hero).level = n), player.session.transfer('two')));
    });
    const unused = new Set(['code']);
    await b.admin.updateChannel({ id: 'two', rule: 'hero.level == 10' });
    const ann = await joinIo(a, { once: 'code' });
    ann.send(act(10));
    const { ticket } = await ann.notices.next();
    expect((await ann.join({ channel: 'two', ticket })).status).toBe(1);
    expect(b.players.find('ann').get(Hero).level).toBe(10);
    expect(ann.notices.all.map(({ type, reason }) => reason ?? type)).toEqual(['transfer', 'transferred']);
  });

  test('updates from everywhere race with handlers, logins and logouts, and each counts once', async () => {
    const { a, b } = await start((players) => {
      players.add(Bag);
      players.on(Act, async (_, player) => {
        const { gold } = player.get(Bag);
        await new Promise(setImmediate);
        player.send(Done, { n: (player.get(Bag).gold = gold + 1) });
      });
    });
    await a.join('ann');
    const give = async (gate) => {
      for (let count = 0; count < 100; count++) await gate.players.update('ann', (player) => player.get(Bag).gold++);
    };
    const play = async () => {
      for (let round = 0; round < 10; round++) {
        const ann = await (round % 2 ? a.join('ann') : b.join('ann', { channel: 'two' }));
        ann.send(Buffer.concat([1, 2, 3].map(act)));
        for (let count = 0; count < 3; count++) await nextDone(ann);
        if (round % 3 === 0) ann.socket.close();
      }
    };
    await Promise.all([give(a), give(b), play()]);
    expect(await b.players.read('ann', (player) => player.get(Bag).gold)).toBe(230);
  });

  test('an update waits for a slow handler, which would write back what it read before', async () => {
    const { a, b } = await start((players) => {
      players.add(Bag);
      players.on(Act, async (_, player) => {
        const { gold } = player.get(Bag);
        player.send(Done, { n: 1 });
        await sleep(1300);
        player.get(Bag).gold = gold + 1;
        player.send(Done, { n: 2 });
      });
    });
    const ann = await a.join('ann');
    ann.send(act(1));
    await nextDone(ann);
    await Promise.all([b.players.update('ann', (player) => (player.get(Bag).gold += 10)), nextDone(ann)]);
    expect(a.players.find('ann').get(Bag).gold).toBe(11);
  });

  test('so does an update that an earlier handler left for later', async () => {
    let update, read;
    const hasRead = new Promise((resolve) => (read = resolve));
    const { a } = await start((players) => {
      players.add(Bag);
      players.on(Act, async ({ n }, player) => {
        if (n === 1)
          return void (update = hasRead.then(() => players.update('ann', (ann) => (ann.get(Bag).gold += 10))));
        const { gold } = player.get(Bag);
        read();
        await sleep(1300);
        player.get(Bag).gold = gold + 1;
        player.send(Done, { n });
      });
    });
    const ann = await a.join('ann');
    for (const n of [1, 2]) ann.send(act(n));
    await nextDone(ann);
    await update;
    expect(a.players.find('ann').get(Bag).gold).toBe(11);
  });

  test('an update is durable, keeps references good, and changes nothing if it throws', async () => {
    const { a, b } = await start();
    await a.join('ann');
    const { items } = a.players.find('ann').get(Bag);
    expect(await b.players.update('ann', (player) => player.get(Bag).items.push(2n ** 63n))).toBe(1);
    expect((await a.stored('ann', 'bag')).items).toEqual([{ $: 'bigint', value: '9223372036854775808' }]);
    const halfWay = (player) => {
      player.get(Bag).items.pop();
      throw new Error('oops');
    };
    await expect(b.players.update('ann', halfWay)).rejects.toThrow('oops');
    await expect(b.players.update('ann', async () => {})).rejects.toThrow('must not be async');
    const flood = (player) => player.get(Bag).items.push('x'.repeat(4 << 20));
    await expect(b.players.update('ann', flood)).rejects.toThrow('larger than 4 MiB');
    await expect(b.players.update('nobody', () => {})).rejects.toMatchObject({ code: 'not_found' });
    expect(items).toEqual([2n ** 63n]);
  });

  test('an update that replaces an object leaves the other places where it stands alone', async () => {
    const { a, b } = await start();
    await a.join('ann');
    const [sword, shield] = [{ kind: 'sword' }, { kind: 'shield' }];
    const bag = Object.assign(a.players.find('ann').get(Bag), { items: [sword, shield], wielded: sword });
    await b.players.update('ann', (player) => (player.get(Bag).wielded = { kind: 'axe' }));
    expect(await a.stored('ann', 'bag')).toMatchObject({
      items: [{ kind: 'sword' }, { kind: 'shield' }],
      wielded: { kind: 'axe' },
    });
    await b.players.update('ann', (player) => (player.get(Bag).items.reverse()[0].wear = 1));
    expect(bag.items[0]).toBe(shield);
    expect([sword, shield]).toEqual([{ kind: 'sword' }, { kind: 'shield', wear: 1 }]);
  });
});

test("handlers that update each other's players, or their own, do not deadlock", async () => {
  const gate = await startGame((players) => {
    players.add(Bag);
    players.on(Act, async ({ n }, player) => {
      await player.save();
      await Promise.all(['ann', 'bob'].map((id) => players.update(id, (one) => one.get(Bag).gold++)));
      player.send(Done, { n });
    });
  });
  const clients = [await gate.join('ann'), await gate.join('bob')];
  await Promise.all(clients.map((client) => (client.send(act(1)), nextDone(client))));
  expect(gate.players.online().map((player) => player.get(Bag).gold)).toEqual([2, 2]);
  expect(gate.logs.filter(({ level }) => level === 50)).toEqual([]);
});

test('a process that cannot load the data refuses, and the old session goes on', async () => {
  const newer = (players) => players.add({ ...Bag, upgrades: [() => {}] });
  const { a, b } = await startPair(newer, { setUp: (players) => players.add(Bag) });
  await a.join('ann');
  await expect(b.join('ann')).rejects.toThrow('cannot be logged in');
  expect(a.players.find('ann').session.hasEnded).toBe(false);
});

test('a load hook that throws after a hand-over costs the old session, and none of its data', async () => {
  const broken = (players) => players.add(Bag, { load: (bag) => ((bag.gold = 0), Promise.reject(new Error('no'))) });
  const { a, b } = await startPair(undefined, { setUp: broken });
  const old = await a.join('ann');
  a.players.find('ann').get(Bag).gold = 5;
  await expect(b.join('ann')).rejects.toThrow('cannot be logged in');
  expect((await closed(old)).reason).toBe('replaced');
  await a.join('ann');
  expect(a.players.find('ann').get(Bag).gold).toBe(5);
});

test('an update refuses to emit to an async listener, whose late changes would be lost', async () => {
  const Won = defineEvent('won');
  const gate = await startGame((players) => {
    players.add(Bag);
    players.onEvent(Won, async (_, player) => (player.get(Bag).gold += await 10));
  });
  await gate.join('ann');
  await expect(gate.players.update('ann', (player) => player.emit(Won))).rejects.toThrow('async listener');
});

test('a holder that has lost the store keeps its player', async () => {
  const store = sharedStore();
  const failing = new FailingStore(store);
  const a = await startGame(undefined, { store: failing });
  const b = await startGame(undefined, { store, channels: [channel('two')] });
  await expect.poll(async () => (await b.list()).Aurora.length).toBe(2);
  await a.join('ann');
  const { epoch } = await store.get(PLAYERS_TABLE, 'ann');
  failing.fail();
  a.players.find('ann').get(Bag).gold = 3;
  await expect(b.join('ann')).rejects.toThrow('cannot be logged in');
  expect(a.players.find('ann').session.hasEnded).toBe(false);
  failing.recover();
  await b.join('ann');
  expect(b.players.find('ann').get(Bag).gold).toBe(3);
  expect((await store.get(PLAYERS_TABLE, 'ann')).epoch).toBe(epoch + 1);
});
