import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Admin, Values } from 'realmgate';
import { FailingStore, MemoryStore, storeSuite } from 'realmgate/testing';
import { JsonStore } from '../../examples/store/json-store.js';
import { lobby } from '../support/clients.js';
import { plugin, startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { Answer, answer, Ask, playProject, source, whoAnswers } from './support.js';

const init = (body) => ({ 'a.ts': source('a', `init() { const game = c.use(rg.Game); ${body} }`) });

/** Each test's plugin has been reloaded once, so whatever the old code left behind would show. */
async function reloaded(files, config) {
  const game = await playProject(files, config);
  await game.reload('a');
  return game;
}

test('join and leave hooks run once, and a frame hook vetoes a relay', async () => {
  const game = await reloaded(
    init(`game.onJoin((s) => s.channel.broadcast(Answer, { n: s.id, by: 'join' }));
          game.onLeave((s, reason) => s.channel.broadcast(Answer, { n: s.id, by: reason }));
          game.onFrame((frame) => Ask.tryDecode(frame)?.n !== 13);`),
  );
  const [ann, bob] = [await game.join(), await game.join()];
  for (const n of [13, 14]) bob.send(Ask, { n }, 'others');
  expect(await ann.next(Ask)).toEqual({ n: 14 });
  await bob.leave();
  await expect
    .poll(() => ann.received(Answer).map(({ n, by }) => `${by} ${n}`))
    .toEqual(['join 1', 'join 2', 'left 2']);
});

test("each channel's state is its own, and survives a reload", async () => {
  const channels = ['one', 'two'].map((id) => ({ id, host: 'H' }));
  const game = await playProject(
    init(`const of = game.state('s', () => ({ n: 0 })); ${answer('String(++of(session.channel).n)')}`),
    { channels },
  );
  const [one, two] = [await game.join('one'), await game.join('two')];
  await whoAnswers(one);
  await game.reload('a');
  expect([await whoAnswers(one), await whoAnswers(two)]).toEqual(['2', '1']);
});

test('an admission check refuses, until its plugin unloads', async () => {
  const game = await reloaded(
    init(
      `c.use(rg.Admission).check(({ request }) => request.token === 'friend' || rg.refuse('auth', 'Friends only.'));`,
    ),
  );
  await expect(game.join()).rejects.toMatchObject({ reason: 'auth', message: 'Friends only.' });
  expect((await game.join({ token: 'friend' })).id).toBe(1);
  await game.command('unload a');
  expect((await game.join()).id).toBe(2);
});

test('a lobby event is answered', async () => {
  const game = await reloaded(init(`c.use(rg.Lobby).on('double', ({ n }) => ({ n: n * 2 }));`));
  expect(await (await lobby(game.gate)).ask('double', { n: 4 })).toEqual({ n: 8 });
});

test('a channel that a plugin opens takes players, outlives a reload, and leaves the list when closed', async () => {
  const game = await playProject(
    init(`${answer('session.channel.id')}
          c.command('open', { help: '', run: ([id]) => game.open({ id, host: 'Dungeons', max_connections: 4 }) });
          c.command('close', { help: '', run: ([id]) => game.channels.get(id).close('Cleared.') });`),
  );
  await game.command('open crypt');
  const client = await game.join('crypt');
  await game.reload('a');
  expect(await whoAnswers(client)).toBe('crypt');
  await game.command('close crypt');
  expect(await client.notice('closed')).toMatchObject({ message: 'Cleared.' });
  expect(await client.list()).not.toHaveProperty('Dungeons');
});

test('the time and errors of commands, routes and operations are charged to their plugin alone', async () => {
  const game = await reloaded(
    init(`const fail = () => { for (const end = performance.now() + 5; performance.now() < end; ); throw new Error('no'); };
          c.command('x', { help: '', run: fail });
          c.use(rg.Http).route({ method: 'GET', url: '/x', handler: fail });
          c.use(rg.Admin).route({ method: 'GET', url: '/admin/y', handler: async () => fail() });
          c.use(rg.Operations).handle({ route: 'GET /admin/x', summary: '', input: rg.z.object({}), output: rg.z.null() }, fail);`),
  );
  const headers = { authorization: `Bearer ${game.gate.use(Admin).token}` };
  await expect(game.command('x')).rejects.toThrow('Plugin "a" failed in x: no');
  for (const path of ['/x', '/admin/x', '/admin/y'])
    expect((await fetch(game.gate.url + path, { headers })).status).toBe(500);
  await game.reload('a');
  const failing = (await game.gate.admin.listPlugins()).filter(({ errors }) => errors > 0);
  expect(failing).toMatchObject([{ name: 'a', errors: 4 }]);
  expect(failing[0].time_ms).toBeGreaterThanOrEqual(20);
});

describe('values', () => {
  async function spaces(store, ...names) {
    const found = [];
    await startGate({
      store: store ?? 'memory',
      channels: [],
      plugins: names.map((name) => plugin(({ use }) => found.push(use(Values)), name)),
    });
    return found;
  }

  test('each plugin has a space of its own, in which any text is a key and calls keep their order', async () => {
    const [a, b] = await spaces(undefined, 'a', 'a/b');
    const list = [1];
    const calls = [
      a.set('__proto__', list),
      a.set('b/c', 1),
      a.update('b/c', (n) => n + 1),
      b.set('c', null),
      a.set('gone', 1),
      a.delete('gone'),
    ];
    list.push(2);
    expect(await a.get('b/c')).toBe(2);
    await Promise.all(calls);
    expect(await a.entries()).toEqual([
      ['__proto__', [1]],
      ['b/c', 2],
    ]);
    expect([await b.entries('c'), await b.entries('d'), await b.get('b/c')]).toEqual([[['c', null]], [], undefined]);
    await expect(a.set('bad', NaN)).rejects.toMatchObject({ code: 'invalid' });
  });

  test('no update is lost between processes', async () => {
    const store = new MemoryStore({ shared: true });
    const all = [...(await spaces(store, 'a')), ...(await spaces(store, 'a'))];
    await Promise.all(all.flatMap((values) => Array.from({ length: 200 }, () => values.update('n', (n = 0) => n + 1))));
    expect(await all[0].get('n')).toBe(400);
  });

  test('an update that throws changes nothing, and holds up no other', async () => {
    const [values] = await spaces(new FailingStore(new MemoryStore()), 'a');
    await expect(values.update('n', () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
    expect(await values.update('n', (n = 0) => n + 1)).toBe(1);
  });
});

describe('the example store', () => {
  test.each(storeSuite)('$name', async ({ run }) => {
    await expect(run(await JsonStore.open(scratch()))).resolves.toBeUndefined();
  });

  test('replaces the built-in one, and keeps a write that nobody waited for across a restart', async () => {
    const data = scratch();
    const gate = await startGate({ store: undefined, data, plugins: ['./examples/store/json-store.ts'] });
    for (let n = 0; n < 5; n++) void gate.use(Values).update('n', (n = 0) => n + 1);
    await gate.stop();
    await gate.start();
    expect(await gate.use(Values).get('n')).toBe(5);
    expect(await (await JsonStore.open(join(data, 'json'))).get('servers', 'one')).toMatchObject({ parent: 'Aurora' });
    expect((await gate.rest('POST', '/admin/plugins/store/reload')).status).toBe(409);
  });
});
