import { setTimeout as sleep } from 'node:timers/promises';
import { defineRecord, Records, storeModule } from 'realmgate';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, PLAYER_META_TABLE, PLAYERS_TABLE } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { RealmgateError } from '../../src/wire/index.ts';
import { scratch } from '../support/scratch.ts';
import { sharedStore } from '../support/shared-store.ts';
import { act, Act, Bag, closed, Done, Hero, interceptCommit, nextDone, startGame, startPair } from './support.ts';

const Guild = defineRecord({ name: 'guild', defaults: { bank: 0, members: new Set() } });
const slowSaves = { players: { save_seconds: 300 } };
const outage = new RealmgateError('unavailable', 'No answer.');

const pay = (gold) => (from, to) => {
  from.get(Bag).gold -= gold;
  return (to.get(Bag).gold += gold);
};
const goldOf = (gate, ...ids) => Promise.all(ids.map((id) => gate.players.read(id, (one) => one.get(Bag).gold)));
const errorsOf = (...gates) => gates.flatMap(({ logs }) => logs.filter(({ level }) => level >= 50));

/** Ann is on `a` and Bob on `b`, which are one process or two. Act number n runs `handlers[n]`, and is answered. */
async function startWith(processes, handlers = {}) {
  const setUp = (players) => {
    players.add(Bag);
    players.add(Hero);
    players.on(Act, async ({ n }, player) => {
      await handlers[n]?.(player, players);
      player.send(Done, { n });
    });
  };
  const store = processes > 1 ? sharedStore() : new MemoryStore();
  const { a, b = a } = processes > 1 ? await startPair(setUp, {}, store) : { a: await startGame(setUp, { store }) };
  return { a, b, store, ann: await a.join('ann'), bob: await b.join('bob') };
}

const ask = (client, n) => (client.send(act(n)), nextDone(client));

describe.each([1, 2])('with %i process(es)', (processes) => {
  test('a transaction changes online players, offline ones and records, durably', async () => {
    const { a, b } = await startWith(processes);
    await a.players.create('cat');
    const result = await a.players.transact(['bob', Guild.create('wolves'), 'ann', 'cat'], (bob, guild, ann, cat) => {
      [ann, bob, cat].forEach((one, index) => (one.get(Bag).gold -= index + 1));
      guild.members.add(ann.id);
      return (guild.bank += 6);
    });
    expect(result).toBe(6);
    expect([a.players.find('ann').get(Bag).gold, b.players.find('bob').get(Bag).gold]).toEqual([-1, -2]);
    const stored = await Promise.all(['ann', 'bob', 'cat'].map((id) => a.stored(id, 'bag')));
    expect(stored.map(({ gold }) => gold)).toEqual([-1, -2, -3]);
    expect(await b.use(Records).read(Guild, 'wolves')).toEqual({ bank: 6, members: new Set(['ann']) });
  });

  test('a transaction that fails changes nothing, and frees its players', async () => {
    const { a, ann, bob } = await startWith(processes);
    await a.players.transact([Guild.create('wolves')], () => {});
    const fails = (third, more = () => {}) =>
      a.players
        .transact(['ann', 'bob', third], (ann, bob) => (pay(1)(ann, bob), more(bob)))
        .catch(({ code, message }) => code ?? message);
    const wolves = Guild.ref('wolves');
    expect(await fails(Guild.ref('none'))).toBe('not_found');
    expect(await fails('nobody')).toBe('not_found');
    expect(await fails(Guild.create('wolves'))).toBe('conflict');
    for (const party of ['ann', undefined, 7, Guild, Guild.create('')]) expect(await fails(party)).toBe('invalid');
    expect(await fails(wolves, () => JSON.parse('{') ?? 0)).toMatch('JSON');
    expect(await fails(wolves, async () => {})).toBe('invalid');
    expect(await fails(wolves, (bob) => (bob.get(Bag).gold = NaN))).toBe('invalid');
    await expect(a.players.transact([wolves, Guild.delete('wolves')], () => {})).rejects.toThrow('twice');
    await Promise.all([ask(ann, 0), ask(bob, 0)]);
    expect(await goldOf(a, 'ann', 'bob')).toEqual([0, 0]);
  });

  test('handlers that trade with each other, in either order and several at once, never deadlock', async () => {
    const other = ({ id }) => (id === 'ann' ? 'bob' : 'ann');
    const { a, b, ann, bob } = await startWith(processes, {
      1: (me, players) => players.transact([me.id, other(me)], pay(me.id === 'ann' ? 3 : 1)),
      2: (me, players) =>
        Promise.all([other(me), me.id].map((id) => players.update(id, (one) => one.get(Hero).level++))),
      3: (me, players) =>
        players
          .transact([Guild.refOrCreate('wolves'), other(me)], (guild) => guild.bank++)
          .catch(() => {})
          .finally(() => {}),
    });
    const play = async (client) => {
      for (let round = 0; round < 60; round++) await ask(client, 1 + (round % 3));
    };
    await Promise.all([play(ann), play(bob)]);
    expect(await goldOf(a, 'ann', 'bob')).toEqual([-40, 40]);
    expect([a.players.find('ann').get(Hero).level, (await a.use(Records).read(Guild, 'wolves')).bank]).toEqual([
      41, 40,
    ]);
    expect(errorsOf(a, b)).toEqual([]);
  });

  test.each([
    ['drops', (update) => void update],
    ['only catches', (update) => void update.catch(() => {}).finally(() => {})],
    ['only follows', (update) => void update.then(() => {})],
  ])("a handler that %s a transaction's promise keeps its player to itself", async (_, start) => {
    let update;
    const { a, ann } = await startWith(processes, {
      async 1(me, players) {
        const { gold } = me.get(Bag);
        start((update = players.transact(['bob', 'ann'], pay(10))));
        await sleep(50);
        me.get(Bag).gold = gold + 1;
      },
    });
    await ask(ann, 1);
    await update;
    expect(await goldOf(a, 'ann', 'bob')).toEqual([11, -10]);
  });

  test('a handler that has awaited a transaction has its player to itself again', async () => {
    const { a, b, ann } = await startWith(processes, {
      async 1(me, players) {
        await players.transact([Guild.refOrCreate('wolves')], (guild) => guild.bank++);
        const { gold } = me.get(Bag);
        await sleep(1);
        me.get(Bag).gold = gold + 1;
      },
    });
    const trade = async () => {
      for (let count = 0; count < 50; count++) await b.players.transact(['bob', 'ann'], pay(100));
    };
    const play = async () => {
      for (let count = 0; count < 50; count++) await ask(ann, 1);
    };
    await Promise.all([trade(), trade(), play()]);
    expect(await goldOf(a, 'ann', 'bob')).toEqual([10_050, -10_000]);
  });

  test('what a timer changes during a commit is kept, and so is a save that it asks for', async () => {
    const { a, b, store } = await startWith(processes);
    const bob = b.players.find('bob');
    const bag = Object.assign(bob.get(Bag), { gold: 100, items: ['sword', 'axe'] });
    let saved;
    interceptCommit(store, (commit) => {
      bag.gold++;
      bag.items.push('herb');
      saved = bob.save();
      return commit();
    });
    await a.players.transact(['bob', 'ann'], (bob, ann) => {
      bob.get(Bag).items = bob.get(Bag).items.filter((item) => item !== 'sword');
      ann.get(Bag).items.push('sword');
      pay(10)(bob, ann);
    });
    await saved;
    const expected = { gold: 91, items: ['axe', 'herb'] };
    expect([bag, await b.stored('bob', 'bag')]).toEqual([expected, expected]);
  });

  /** Bob has one coin. `spend` buys bread with it outside his turn, and `give` hands it to Ann in a transaction. */
  async function startWithCoin() {
    const { a, b, store } = await startWith(processes);
    const bag = Object.assign(b.players.find('bob').get(Bag), { gold: 1 });
    const spend = () => bag.gold > 0 && (bag.gold--, bag.items.push('bread'));
    const give = (from, to, more) =>
      a.players.transact([from, to], (from, to) => (more?.(), pay(from.get(Bag).gold)(from, to)));
    return { a, b, store, bag, spend, give };
  }

  test('a timer cannot spend a coin that a commit is taking', async () => {
    const { a, store, bag, spend, give } = await startWithCoin();
    interceptCommit(store, (commit) => (spend(), commit()));
    await give('bob', 'ann');
    expect([bag, await goldOf(a, 'ann')]).toEqual([{ gold: 0, items: [] }, [1]]);
  });

  test('a coin that a timer spends just after the function has run is spent once', async () => {
    const { a, bag, spend, give } = await startWithCoin();
    await give('bob', 'ann', () => queueMicrotask(spend));
    const [anns] = await goldOf(a, 'ann');
    expect([bag.gold, bag.items.length + anns]).toEqual([0, 1]);
  });

  test("a commit that fails is taken back, and a timer's change stays", async () => {
    const { a, store, bag, give } = await startWithCoin();
    let read;
    interceptCommit(store, async () => {
      read = await goldOf(a, 'ann', 'bob');
      bag.gold += 5;
      throw new RealmgateError('invalid', 'Too large.');
    });
    await expect(give('bob', 'ann')).rejects.toThrow('Too large.');
    expect([read, await goldOf(a, 'ann', 'bob')]).toEqual([
      [0, 1],
      [0, 6],
    ]);
  });

  test('what a timer has bought with the coin of a commit that fails is taken back too', async () => {
    const { a, b, store, bag, spend, give } = await startWithCoin();
    await give('bob', 'ann');
    interceptCommit(store, async () => (spend(), false));
    await give('ann', 'bob');
    expect([bag, await goldOf(a, 'ann')]).toEqual([{ gold: 1, items: [] }, [0]]);
    expect(errorsOf(b)).toMatchObject([{ player: 'bob', cause: 'What it gave has been spent.' }]);
  });

  test.each([
    ['landed', [-10, 11]],
    ['did not land', [0, 1]],
  ])('after a commit with no answer that %s, its players wait until that is known', async (fate, gold) => {
    const { a, b, store, bob } = await startWith(processes, { 1: (me) => me.get(Bag).gold++ });
    let late;
    interceptCommit(store, async (commit) => {
      if (fate === 'landed') await commit();
      late = commit;
      store.put = () => Promise.reject(outage);
      throw outage;
    });
    await expect(a.players.transact(['ann', 'bob'], pay(10))).rejects.toBe(outage);
    bob.send(act(1));
    await expect(b.players.find('bob').save()).rejects.toMatchObject({ code: 'unavailable' });
    await expect(a.players.update('bob', () => {})).rejects.toMatchObject({ code: 'unavailable' });
    expect(await goldOf(b, 'bob')).toEqual([0]);
    delete store.put;
    await nextDone(bob);
    expect(await late()).toBe(false);
    await a.players.transact(['ann', 'bob'], () => {});
    expect([a.players.find('ann').get(Bag).gold, b.players.find('bob').get(Bag).gold]).toEqual(gold);
  });

  test('a key makes a transaction act once, and gives each repeat the first result', async () => {
    const { a, b } = await startWith(processes);
    const found = (gate) =>
      gate.players.transact(['ann', Guild.create('wolves')], (ann) => ({ gold: BigInt(--ann.get(Bag).gold) }), {
        key: 'order 1',
      });
    expect(await Promise.all([a, b, a, b].map(found))).toEqual(Array(4).fill({ gold: -1n }));
    expect(await b.players.update('ann', (ann) => --ann.get(Bag).gold, { key: 'order 2' })).toBe(-2);
    await expect(a.players.update('ann', () => {}, { key: 7 })).rejects.toThrow('key must be');
  });

  test('a login during a stream of transactions gets in, and misses none', async () => {
    const { a, b } = await startWith(processes);
    await a.players.create('cat');
    let [paid, isPaying] = [0, true];
    const paying = (async () => {
      for (; isPaying; paid++) await Promise.all([a.players.transact(['ann', 'cat'], pay(1)), sleep(0)]);
    })();
    for (const gate of [b, a, b]) await gate.join('cat');
    isPaying = false;
    await paying;
    expect(b.players.find('cat').get(Bag).gold).toBe(paid);
  });
});

test('a login gets in though a transaction of another process comes before each of its writes', async () => {
  const store = sharedStore();
  const slow = store.connect();
  const { a, b } = await startPair(undefined, { config: { store: slow } }, store);
  await Promise.all(['ann', 'cat'].map((id) => a.players.create(id)));
  const payments = [];
  slow.put = async (table, writes) => {
    if (table === PLAYERS_TABLE && (await store.get(table, 'cat')).holder === null)
      payments.push(await a.players.transact(['ann', 'cat'], pay(1)));
    return store.put(table, writes);
  };
  await b.join('cat');
  expect([b.players.find('cat').get(Bag).gold, payments]).toEqual([1, [1]]);
});

test('a handler may await the save of a player whom a transaction holds while it waits for that handler', async () => {
  let trade;
  const { a, bob } = await startWith(1, {
    async 1(_, players) {
      trade = players.transact(['ann', 'bob'], pay(1));
      await new Promise(setImmediate);
      await players.find('ann').save();
    },
  });
  await ask(bob, 1);
  expect([await trade, errorsOf(a)]).toEqual([1, []]);
});

test('while the store is known to be down, a transaction is refused and its players play on', async () => {
  const store = new FailingStore(new MemoryStore());
  const answer = (players) => players.on(Act, ({ n }, player) => player.send(Done, { n }));
  const gate = await startGame(answer, { store });
  const ann = await gate.join('ann');
  store.fail();
  await expect(gate.players.update('ann', () => {})).rejects.toMatchObject({ code: 'unavailable' });
  expect(await ask(ann, 1)).toBe(1);
  store.recover();
});

test('a transaction sees what a timer has spent while it waited for another player', async () => {
  const { a } = await startWith(1);
  const [ann, bob] = [a.players.find('ann'), a.players.find('bob')];
  ann.get(Bag).gold = 1;
  let free;
  void bob.run(() => new Promise((resolve) => (free = resolve)));
  const trade = a.players.transact(['ann', 'bob'], (from, to) => pay(from.get(Bag).gold)(from, to));
  await expect.poll(() => ann.hold).toBeDefined();
  await sleep(10);
  ann.get(Bag).gold -= 1;
  ann.get(Bag).items.push('bread');
  free();
  await trade;
  expect(await goldOf(a, 'ann', 'bob')).toEqual([0, 0]);
  expect(await a.stored('ann', 'bag')).toMatchObject({ gold: 0, items: ['bread'] });
});

test('a function that changes an online player in place of their copy is refused, and runs once', async () => {
  const { a } = await startWith(1);
  const bag = a.players.find('ann').get(Bag);
  const mistake = (ann, bob) => (bob.get(Bag).gold += ann.get(Bag).gold + ++bag.gold);
  await expect(a.players.transact(['ann', 'bob'], mistake)).rejects.toThrow('not the copy');
  expect(await goldOf(a, 'ann', 'bob')).toEqual([1, 0]);
});

test('a holder whose coordinator goes away in the middle of a commit finds out the outcome by itself', async () => {
  const { a, b, store, bob } = await startWith(2);
  const landed = new Promise((resolve) =>
    interceptCommit(store, (commit) => commit().then(() => new Promise(resolve))),
  );
  const trade = a.players.transact(['ann', 'bob'], pay(10));
  const answer = await landed;
  // A handler of another player that asks for a save ends the wait, as the coordinator's silence does.
  await b.join('cat');
  await b.players.find('cat').run(() => b.players.find('bob').save());
  await ask(bob, 0);
  expect(b.players.find('bob').get(Bag).gold).toBe(10);
  answer(true);
  await trade;
  expect(await goldOf(a, 'ann', 'bob')).toEqual([-10, 10]);
});

test('a stop saves a player whose coordinator has gone silent before its commit', async () => {
  const { a, b, store } = await startWith(2);
  const commitLate = new Promise((resolve) => interceptCommit(store, (commit) => new Promise(resolve).then(commit)));
  b.players.find('bob').get(Bag).gold = 7;
  const trade = a.players.transact(['ann', 'bob'], pay(10));
  const goOn = await commitLate;
  await b.stop();
  expect((await store.get(PLAYERS_TABLE, 'bob')).features.bag.data.gold).toBe(7);
  goOn();
  await trade;
  expect(await goldOf(a, 'ann', 'bob')).toEqual([-10, 17]);
});

test('a player who was taken from this process is changed where they are now', async () => {
  const store = new MemoryStore();
  const gate = await startGame(undefined, { store, ...slowSaves });
  const [ann] = [await gate.join('ann'), await gate.join('bob')];
  await gate.players.find('ann').save();
  const features = { bag: { version: 1, day: null, data: { gold: 50, items: [] } } };
  await store.patch(PLAYERS_TABLE, 'ann', { holder: null, epoch: 2, stamp: 'theirs', features });
  await gate.players.transact(['ann', 'bob'], pay(10));
  expect([(await closed(ann)).reason, await goldOf(gate, 'ann', 'bob')]).toEqual(['replaced', [40, 10]]);
});

test('a process with newer code cannot commit what the holder could not load', async () => {
  const newer = (players) => players.add({ ...Bag, upgrades: [() => {}] });
  const { a, b } = await startPair(undefined, { setUp: newer });
  await a.join('ann');
  await expect(b.players.update('ann', (ann) => ann.get(Bag).gold++)).rejects.toThrow('only up to version 1');
  expect(await goldOf(a, 'ann')).toEqual([0]);
});

test.each([
  ['landed', [-3, 10]],
  ['did not land', [7, 0]],
])('a stop while a commit that %s has no answer keeps the trade whole', async (fate, gold) => {
  const store = new MemoryStore();
  const plugins = [{ name: 'store', modules: [storeModule(() => store, { close: false })] }];
  const config = { store: undefined, plugins, data: scratch(), limits: { stop_seconds: 0.5 }, ...slowSaves };
  const gate = await startGame(undefined, config);
  await gate.join('ann');
  await gate.players.create('bob');
  gate.players.find('ann').get(Bag).gold = 7;
  interceptCommit(store, async (commit) => {
    if (fate === 'landed') await commit();
    store.put = () => Promise.reject(outage);
    throw outage;
  });
  await expect(gate.players.transact(['ann', 'bob'], pay(10))).rejects.toBe(outage);
  await expect(gate.stop()).rejects.toThrow('unsaved-players.json');
  delete store.put;
  expect(await goldOf(await startGame(undefined, config), 'ann', 'bob')).toEqual(gold);
});

test('a key counts for a week, and is then cleared away', async () => {
  const store = new MemoryStore();
  const gate = await startGame(undefined, { store });
  await gate.players.create('ann');
  const credit = (key) => gate.players.update('ann', (ann) => ++ann.get(Bag).gold, { key });
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const skipDays = (days) => vi.setSystemTime(Date.now() + days * 86_400_000);
  expect([await credit('a'), await credit('b')]).toEqual([1, 2]);
  skipDays(6.9);
  expect(await credit('a')).toBe(1);
  skipDays(0.2);
  expect([await credit('a'), await credit('a')]).toEqual([3, 3]);
  const keys = async () => (await store.list(PLAYER_META_TABLE)).map(({ id }) => id.replace(/\/.*\//, '/')).sort();
  await vi.waitFor(async () => expect(await keys()).toEqual(['expiry/a', 'key/a']));
});

test('a task that its own handler awaits runs at once, and one that it only starts runs after it', async () => {
  const order = [];
  const { ann } = await startWith(1, {
    async 1(player, players) {
      void player.run(() => order.push('later'));
      await player.run(() => player.run(() => order.push('nested')));
      await player.run(() => players.update('ann', (ann) => void (ann.get(Bag).gold = 5)));
      const update = players.update('ann', (ann) => void (ann.get(Bag).gold *= 2));
      await Promise.all([update, player.run(() => order.push('beside'))]);
      order.push(player.get(Bag).gold);
    },
  });
  await ask(ann, 1);
  expect(order).toEqual(['nested', 'beside', 10, 'later']);
});
