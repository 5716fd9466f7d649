import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Cluster, Plugins, RealmgateError } from 'realmgate';
import { LEASES_TABLE, MemoryStore, VALUES_TABLE } from '../../src/store/index.js';
import { FailingStore } from '../../src/testing/failing-store.js';
import { scratch } from '../support/scratch.js';
import { sharedStore } from '../support/shared-store.js';
import { QUICK, service, wire } from './service.js';

/** A plugin whose singleton counts its requests, and notes each of its starts in `runs`. */
function counter(runs, options) {
  const task = (self) => (lease) => {
    runs.push({ self, lease });
    let count = 0;
    return (message, from) => ({ count: ++count, self, from, message });
  };
  const init = (cluster) => void cluster.singleton('counter', task(cluster.self), options);
  return { name: 'counter', modules: [({ use }) => ({ init: () => init(use(Cluster)) })] };
}
const running = (runs) => runs.filter(({ lease }) => !lease.signal.aborted).map(({ self }) => self);
const count = (gate, message) => gate.use(Cluster).askSingleton('counter', message);

test('a request reaches the handler of one process, and its answer or its error comes back', async () => {
  const { start } = service();
  const [a, b] = [await start(), await start()];
  await expect.poll(() => a.use(Cluster).others()).toEqual([b.id]);
  b.use(Cluster).answer('double', (n, from) => {
    if (n < 0) throw new RealmgateError('invalid', 'Too small.');
    return [2 * n, from];
  });
  expect(await a.use(Cluster).ask(b.id, 'double', 4)).toEqual([8, a.id]);
  await expect(a.use(Cluster).ask(b.id, 'double', -1)).rejects.toMatchObject({
    code: 'invalid',
    message: 'Too small.',
  });
  await expect(a.use(Cluster).ask(a.id, 'double', 4)).rejects.toMatchObject({ code: 'not_found' });
});

describe('a singleton', () => {
  test('runs in one of the processes that start together, answers all, and moves at each stop', async () => {
    const { start } = service();
    const runs = [];
    const gates = await Promise.all([1, 2, 3].map(() => start({ cluster: QUICK, plugins: [counter(runs)] })));
    const outsider = await start({ cluster: QUICK });
    const answers = await Promise.all([...gates, outsider].map((gate) => count(gate)));
    expect(answers.map(({ count }) => count).sort()).toEqual([1, 2, 3, 4]);
    for (const starts of [1, 2, 3]) {
      await expect.poll(() => runs).toHaveLength(starts);
      const { self } = runs.at(-1);
      expect(running(runs)).toEqual([self]);
      expect(await count(outsider, 'hi')).toMatchObject({ self, from: outsider.id, message: 'hi' });
      await gates.find(({ id }) => id === self).stop();
    }
    expect(running(runs)).toEqual([]);
    await expect(outsider.use(Cluster).askSingleton('counter', 1, 0.05)).rejects.toMatchObject({ code: 'unavailable' });
  });

  test('on demand writes nothing until it is asked, and starts again after a restart', async () => {
    const { start, store } = service(new MemoryStore());
    const runs = [];
    const gate = await start({ plugins: [counter(runs, { onDemand: true })] });
    expect([runs, await store.list(LEASES_TABLE)]).toEqual([[], []]);
    expect((await Promise.all([count(gate), count(gate)])).map(({ count }) => count)).toEqual([1, 2]);
    await gate.stop();
    await gate.start();
    expect((await count(gate)).count).toBe(1);
  });

  test('moves when its plugin is unloaded', async () => {
    const { start } = service();
    const runs = [];
    const first = await start({ cluster: QUICK, plugins: [counter(runs)] });
    await count(first);
    const second = await start({ cluster: QUICK, plugins: [counter(runs)] });
    await first.use(Plugins).unload('counter');
    expect((await count(first)).self).toBe(second.id);
    expect(running(runs)).toEqual([second.id]);
  });

  test('is started again after it throws, which is charged to its plugin', async () => {
    let starts = 0;
    const task = () => (++starts < 3 ? Promise.reject(new Error('Not yet.')) : () => 'ready');
    const modules = [({ use }) => ({ init: () => void use(Cluster).singleton('counter', task) })];
    const gate = await service().start({ cluster: QUICK, plugins: [{ name: 'shaky', modules }] });
    await expect.poll(() => starts).toBe(3);
    expect(await count(gate)).toBe('ready');
    expect(gate.use(Plugins).list().at(-1)).toMatchObject({ name: 'shaky', errors: 2 });
  });

  test('goes on through an outage of the store', async () => {
    const { start, store } = service(new FailingStore(sharedStore()));
    const runs = [];
    const gates = [await start({ plugins: [counter(runs)] }), await start({ plugins: [counter(runs)] })];
    for (const gate of gates) await count(gate);
    store.fail();
    expect((await Promise.all(gates.map((gate) => count(gate)))).map(({ count }) => count).sort()).toEqual([3, 4]);
    store.recover();
  });

  test('stops in a process that is cut off, is taken over, and can then write nothing', async () => {
    const { start, store } = service();
    const [own, runs, way] = [new FailingStore(store), [], await wire()];
    const old = await start({ store: own, cluster: { ...QUICK, advertise: way.address }, plugins: [counter(runs)] });
    way.target = Number(new URL(old.url).port);
    await count(old);
    const next = await start({ cluster: { ...QUICK, advertise: '127.0.0.1:1' }, plugins: [counter(runs)] });
    expect((await count(next)).self).toBe(old.id);
    expect(await runs[0].lease.commit([{ table: VALUES_TABLE, doc: { id: 'a' }, expect: {} }])).toBe(false);
    own.fail();
    way.stall();
    await expect.poll(() => running(runs)).toEqual([next.id]);
    own.recover();
    way.flow();
    await expect(runs[0].lease.commit([{ table: VALUES_TABLE, doc: { id: 'a' } }])).rejects.toThrow('no longer runs');
    expect(await runs[1].lease.commit([{ table: VALUES_TABLE, doc: { id: 'b' } }])).toBe(true);
    expect(await store.list(VALUES_TABLE)).toEqual([{ id: 'b' }]);
    expect((await count(old)).self).toBe(next.id);
  });

  test('answers no request once another process has its lease', async () => {
    const { start, store } = service();
    const runs = [];
    const gate = await start({ plugins: [counter(runs)] });
    await count(gate);
    await store.patch(LEASES_TABLE, 'counter', { holder: 'one that has gone since', token: 'other' });
    expect([(await count(gate)).count, runs.length]).toEqual([1, 2]);
  });
});

test("the clustering page's requests and singleton run, and follow a reload", async () => {
  const page = readFileSync(new URL('../../docs/guides/clustering.md', import.meta.url), 'utf8');
  const blocks = Array.from(page.matchAll(/^### (?:Requests|Singletons)\n.*?```ts\n(.*?)```/gms), ([, code]) => code);
  const file = join(scratch(), 'page.ts');
  const init = `const [game, cluster] = [use(Game), use(Cluster)]; ${blocks.join('')}`;
  const module = `({ use, command }) => ({ init() { ${init} } })`;
  writeFileSync(
    file,
    `import { Cluster, Game } from 'realmgate'; export default { name: 'page', modules: [${module}] };`,
  );
  const { start } = service();
  const [a, b] = [await start({ plugins: [file] }), await start({ plugins: [file] })];
  const run = async (gate, line) => (await gate.admin.runCommand({ line })).output;
  await expect.poll(() => run(a, 'count-channels')).toBe('0, 0');
  expect([await run(a, 'duel ann'), await run(b, 'duel bob')]).toEqual(['ann waits', 'bob meets ann']);
  expect(await run(a, 'duel cy')).toBe('cy waits');
  await a.use(Plugins).reload('page');
  expect(await run(b, 'duel di')).toBe('di waits');
});
