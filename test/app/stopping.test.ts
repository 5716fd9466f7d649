import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, createRealmgate, Game, Http, Lobby, Plugins, readRoles, Values } from 'realmgate';
import { Client } from 'realmgate/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MemoryStore, PLAYERS_TABLE, storeModule } from '../../src/store/index.ts';
import { VALUES_TABLE } from '../../src/store/tables.ts';
import { act, Act, auth, Bag, nextDone, Done, startGame, withPlayers } from '../players/support.ts';
import { project } from '../plugins/support.ts';
import { joinIo } from '../support/clients.ts';
import { createGate, plugin, startGate, TOKEN } from '../support/gate.ts';
import { hasMono, joinCsharp } from '../support/mono.ts';
import { scratch } from '../support/scratch.ts';
import { steadyPort } from '../support/steady-port.ts';

const never = () => new Promise(() => {});
const QUICK = { stop_seconds: 2 };
const messages = (gate) => gate.logs.map(({ msg }) => msg).join('\n');

function latch() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

/** A plugin whose `work` outlasts the grace that sockets get at a stop, and then writes. */
function slowPlugin(setUp) {
  const begun = latch();
  const calls = [];
  const module = (context) => ({
    init() {
      const values = context.use(Values);
      setUp(context, async () => {
        begun.open();
        await sleep(700);
        await values.update('done', (count = 0) => count + 1);
        calls.push('work');
        return 'done';
      });
    },
    shut: () => void calls.push('shut'),
  });
  return { name: 'slow', modules: [module], begun, calls };
}

const text = async (gate, path) =>
  (await fetch(gate.url + path, { headers: { authorization: `Bearer ${TOKEN}` } })).text();

describe('work under way finishes before its plugin is shut and the store closes', () => {
  test('five slow onLeave hooks, on the embedded store', async () => {
    const slow = slowPlugin(({ use }, work) => use(Game).onLeave(work));
    const data = scratch();
    const gate = await startGate({ store: undefined, data, plugins: [slow] });
    for (let i = 0; i < 5; i++) await joinIo(gate);
    await gate.stop();
    let stored;
    await startGate({
      store: undefined,
      data,
      plugins: [plugin(async ({ use }) => (stored = await use(Values).get('done')), 'slow')],
    });
    expect(stored).toBe(5);
  });

  const route = { method: 'GET', url: '/slow' };
  test.each([
    ['a route', ({ use }, work) => use(Http).route({ ...route, handler: work }), (gate) => text(gate, '/slow')],
    [
      'an admin route that answers from a callback',
      ({ use }, work) =>
        use(Admin).route({ ...route, handler: (_, reply) => void work().then((done) => reply.send(done)) }),
      (gate) => text(gate, '/slow'),
    ],
    [
      'a mount',
      ({ use }, work) => use(Http).mount('/slow', { request: (_, to) => void work().then((done) => to.end(done)) }),
      (gate) => text(gate, '/slow'),
    ],
    [
      'a lobby event',
      ({ use }, work) => use(Lobby).on('slow', work),
      async (gate) => (await joinIo(gate)).socket.emitWithAck('slow', {}),
    ],
    [
      'a command',
      ({ command }, work) => command('slow', { help: '', run: work }),
      async (gate) => (await gate.rest('POST', '/admin/commands', { line: 'slow' })).body.output,
    ],
  ])('%s, whose caller gets the answer', async (_, setUp, ask) => {
    const slow = slowPlugin(setUp);
    const gate = await startGate({ plugins: [slow] });
    const answer = ask(gate);
    await slow.begun;
    await gate.stop();
    expect([await answer, slow.calls]).toEqual(['done', ['work', 'shut']]);
  });

  test('a timer whose runs overlap', async () => {
    const slow = slowPlugin(({ every }, work) => every(100, work));
    const gate = await startGate({ plugins: [slow] });
    await slow.begun;
    await gate.stop();
    expect(slow.calls.slice(-2)).toEqual(['work', 'shut']);
    expect(messages(gate)).not.toContain('"slow"');
  });

  test("an embedding program's listener", async () => {
    const store = new MemoryStore();
    const gate = await startGate({ store });
    const values = gate.use(Values);
    gate.on('leave', () => sleep(700).then(() => values.set('left', true)));
    await joinIo(gate);
    await gate.stop();
    expect(await store.list(VALUES_TABLE)).toMatchObject([{ key: 'left' }]);
  });

  test('at an unload', async () => {
    const slow = slowPlugin(({ after }, work) => after(0, work));
    const gate = await startGate({ plugins: [slow] });
    await slow.begun;
    await gate.use(Plugins).unload('slow');
    expect(slow.calls).toEqual(['work', 'shut']);
  });

  test('in code that a reload has just replaced, which does not hold up the reload', async () => {
    const slow = slowPlugin(({ after, state }, work) => (state.once ??= after(0, () => reloaded.then(work))));
    const reloaded = latch();
    const gate = await startGate({ plugins: [slow] });
    await sleep(1);
    await gate.use(Plugins).reload('slow');
    reloaded.open();
    await gate.stop();
    expect(slow.calls).toEqual(['work', 'shut', 'shut']);
  });
});

describe('whatever hangs, the stop ends', () => {
  test('work that never ends is named, and new requests are turned away meanwhile', async () => {
    const stuck = plugin(({ use }) => {
      use(Game).onLeave(never);
      use(Http).route({ method: 'GET', url: '/ping', handler: () => ({}) });
    }, 'stuck');
    const gate = await startGate({ limits: QUICK, plugins: [stuck] });
    await joinIo(gate);
    const stopped = gate.stop();
    await expect.poll(async () => (await gate.http('GET', '/ping')).status).toBe(503);
    await stopped;
    expect(messages(gate)).toContain('Plugin "stuck" has not finished its work');
  });

  test.each(['beforeShut', 'shut'])('a %s is named, and the others still get theirs', async (phase) => {
    const calls = [];
    const honest = { name: 'honest', modules: [() => ({ [phase]: () => sleep(1).then(() => calls.push(phase)) })] };
    const stuck = { name: 'stuck', modules: [() => ({ [phase]: never })] };
    const gate = await startGate({ limits: QUICK, plugins: [honest, stuck] });
    await expect(gate.stop()).rejects.toThrow(`Plugin "stuck" has not finished its ${phase}`);
    expect(calls).toEqual([phase]);
  });

  test('a start that ignores its signal is given up', async () => {
    const begun = latch();
    const gate = createGate({ limits: QUICK, plugins: [plugin(() => (begun.open(), never()), 'stuck')] });
    const started = expect(gate.start()).rejects.toThrow('stopped while it was starting');
    await begun;
    await gate.stop();
    await started;
    expect(messages(gate)).toContain('Plugin "stuck" is still starting');
  });

  test('a player is saved past a handler and a logout that never end', async () => {
    const store = new MemoryStore();
    const gate = await startGame(
      (players) => {
        players.add(Bag, { logout: (bag) => (bag.items.push('logout'), never()) });
        players.on(Act, ({ n }, player) => {
          player.get(Bag).gold += n;
          player.session.send(Done, { n });
          return never();
        });
      },
      { store, limits: { stop_seconds: 4, turn_seconds: 3600 } },
    );
    const client = await gate.join('ann');
    client.send(act(7));
    await nextDone(client);
    await gate.stop();
    expect(await store.get(PLAYERS_TABLE, 'ann')).toMatchObject({
      holder: null,
      features: { bag: { data: { gold: 7, items: ['logout'] } } },
    });
  });

  test('a handler that waits behind one that never ends is not begun, since half of it would be saved', async () => {
    const store = new MemoryStore();
    const gate = await startGame(
      (players, { use }) => {
        players.add(Bag);
        players.on(Act, async ({ n }, player) => {
          const bag = player.get(Bag);
          if (n === 0) return (bag.items.push('hung'), never());
          bag.gold -= n;
          await sleep(50);
          bag.items.push('sword');
        });
        use(Game).on(Act, ({ n }, session) => session.send(Done, { n }));
      },
      { store, limits: { stop_seconds: 1, turn_seconds: 3600 } },
    );
    const client = await gate.join('ann');
    for (const n of [0, 7]) {
      client.send(act(n));
      await nextDone(client);
    }
    await gate.stop();
    expect((await store.get(PLAYERS_TABLE, 'ann')).features.bag.data).toEqual({ gold: 0, items: ['hung'] });
  });

  test('the others are saved while a login hangs in a load hook', async () => {
    const store = new MemoryStore();
    const loading = latch();
    const load = (_, { id }) => (id === 'bob' ? (loading.open(), never()) : undefined);
    const gate = await startGame((players) => players.add(Bag, { load }), { store, limits: QUICK });
    await gate.join('ann');
    gate.join('bob').catch(() => {});
    await loading;
    gate.players.find('ann').get(Bag).gold = 3;
    await gate.stop();
    expect((await store.get(PLAYERS_TABLE, 'ann')).features.bag.data.gold).toBe(3);
    expect(messages(gate)).toContain('Plugin "game-logic" has not finished its work');
  });

  test('the roles of one process wind down together, so that none uses up the time of the next', async () => {
    const role = (name) => `<${name}><Plugin Name="game" /><Plugin Name="gateway" /></${name}>`;
    const { root } = project({ 'Plugin.xml': `<XML>${role('Town')}${role('Arena')}</XML>` });
    const roles = readRoles(join(root, 'Plugin.xml'));
    const both = latch();
    let begun = 0;
    const beforeShut = () => (++begun === 2 && both.open(), both);
    const plugins = [{ name: 'a', modules: [() => ({ beforeShut })] }];
    const gate = createRealmgate({ listen: { port: 0 }, store: 'memory', plugins }, { roles });
    await gate.start();
    await gate.stop();
    expect(begun).toBe(2);
  });

  test('players that a silent store does not take in time are stored by the next start', async () => {
    const store = new MemoryStore();
    let isSilent = false;
    const { put } = store;
    store.put = (...args) => (isSilent ? never() : put.apply(store, args));
    const standIn = { name: 'store', modules: [storeModule(() => store, { close: false })] };
    const plugins = [standIn, withPlayers((players) => players.add(Bag))];
    const config = { auth, store: undefined, data: scratch(), limits: QUICK, plugins };
    const gate = await startGame(undefined, config);
    await gate.join('ann');
    isSilent = true;
    gate.players.find('ann').get(Bag).gold = 9;
    await expect(gate.stop()).rejects.toThrow('the next start will store it');
    isSilent = false;
    await startGame(undefined, config);
    expect((await store.get(PLAYERS_TABLE, 'ann')).features.bag.data.gold).toBe(9);
  });
});

describe.each(['tcp', 'socket.io'])('a join by %s', (transport) => {
  function clientOf(url) {
    const client = new Client(url, { transport });
    onTestFinished(() => client.close());
    return { client, retried: new Promise((resolve) => client.on('retry', resolve)) };
  }

  test('from "closed" gets into the server that takes the place of a stopping one', async () => {
    const front = await steadyPort();
    const first = await startGate({ plugins: [plugin(({ use }) => use(Game).onLeave(() => retried))] });
    front.leadTo(first);
    const { client, retried } = clientOf(front.url);
    await client.join('one');
    const back = new Promise((resolve) => client.on('closed', resolve)).then(() => client.join('one'));
    await Promise.race([first.stop(), back]);
    front.leadTo(await startGate());
    expect(await back).toMatchObject({ channel: 'one' });
    expect(messages(first)).not.toContain('has not finished');
  });

  test('outlasts a slow start', async () => {
    const begun = latch();
    const joining = latch();
    const gate = createGate({ plugins: [plugin(() => (begun.open(), joining))] });
    void gate.start();
    await begun;
    const { client, retried } = clientOf(gate.url);
    void retried.then(joining.open);
    expect(await client.join('one')).toMatchObject({ channel: 'one' });
  });
});

test.runIf(hasMono)('a C# client that joins a stopping server gets into the one that takes its place', async () => {
  const front = await steadyPort();
  const first = await startGate({ plugins: [plugin(({ use }) => use(Game).onLeave(() => retried))] });
  front.leadTo(first);
  const client = await joinCsharp(front);
  const closed = client.next('closed');
  const retried = closed.then(() => client.next('retry'));
  const back = closed.then(() => client.ask('join', { channel: 'one' }));
  await Promise.race([first.stop(), back]);
  front.leadTo(await startGate());
  expect(await back).toMatchObject({ channel: 'one' });
  expect((await retried).cause).toContain('503');
});
