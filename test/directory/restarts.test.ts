import { Game } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { MemoryStore, migrate } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { joinIo, joinTcp } from '../support/clients.ts';
import { channel, createGate, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

/** Gives a function that stops the last run, if any, and starts another on the same data. */
function runs(where = { store: undefined, data: scratch() }) {
  let gate;
  return async (...channels) => {
    await gate?.stop();
    return (gate = await startGate({ ...where, channels }));
  };
}

test("an operator's change stands until that same value is edited or removed in the file", async () => {
  const start = runs();
  let gate = await start(channel('one', { max_connections: 10, versions: ['1'] }));
  await gate.admin.updateChannel({ id: 'one', max_connections: 20, versions: ['2'] });

  gate = await start(channel('one', { max_connections: 10, versions: ['1'], name: 'Renamed' }));
  expect(await gate.row('one')).toMatchObject({
    max_connections: 20,
    versions: ['2'],
    name: 'Renamed',
    is_offline: false,
  });
  expect(gate.logs.map(({ key, value }) => [key, value])).toEqual([
    ['max_connections', 20],
    ['versions', ['2']],
  ]);

  gate = await start(channel('one', { max_connections: 30, versions: ['1'] }));
  expect(await gate.row('one')).toMatchObject({ max_connections: 30, versions: ['2'] });

  gate = await start(channel('one', { max_connections: 30 }));
  expect([(await gate.row('one')).versions, gate.logs]).toEqual([null, []]);
});

test('a clean stop marks its online channels offline, and the next start reopens only those', async () => {
  const store = new MemoryStore();
  const start = runs({ store });
  let gate = await start(channel('one'), channel('closed'));
  await joinTcp(gate);
  await gate.admin.updateChannel({ id: 'closed', is_offline: true });
  await expect
    .poll(() => store.get('servers', 'one'))
    .toMatchObject({ parent: 'Aurora', connections: 1, is_offline: false });
  await gate.stop();
  expect(await store.get('servers', 'one')).toMatchObject({ connections: 0, is_offline: true });
  gate = await start(channel('one'), channel('closed'));
  expect((await gate.list()).Aurora).toMatchObject([{ id: 'one' }]);
});

test('a channel dropped from the file leaves the list, never turns external, and can be removed', async () => {
  const start = runs();
  await start(channel('one'), channel('dropped'));
  const gate = await start(channel('one'));
  await gate.admin.updateChannel({ id: 'dropped', is_offline: false });
  expect((await gate.list()).Aurora).toMatchObject([{ id: 'one' }]);
  expect(await gate.ticket({ channel: 'dropped' })).toMatchObject({ reason: 'unavailable' });
  await gate.admin.removeChannel({ id: 'dropped' });
  expect(await gate.admin.listChannels()).toHaveLength(1);
});

test("a channel may not take a host's id", async () => {
  const store = new MemoryStore();
  await migrate(store);
  await store.put('servers', [{ doc: { id: 'one', name: 'Aurora', parent: null, is_offline: false } }]);
  await expect(createGate({ store }).start()).rejects.toThrow('"one" is taken by a host');
});

describe('a channel opened at run time', () => {
  test('is joined like any other, and leaves nothing behind when it closes', async () => {
    const gate = await startGate();
    const dungeon = await gate.use(Game).open({ id: 'dungeon', host: 'Aurora', listed: false, max_connections: 5 });
    const client = await joinIo(gate, { channel: 'dungeon' });
    expect((await joinTcp(gate, { channel: 'dungeon' })).port).toBe(dungeon.port);
    await dungeon.close('The dragon is dead.');
    expect(await client.notices.next()).toMatchObject({ type: 'closed', message: 'The dragon is dead.' });
    expect(await gate.admin.listChannels()).toMatchObject([{ id: 'one' }]);
    await gate.use(Game).open({ id: 'dungeon', host: 'Aurora' });
    expect((await joinTcp(gate, { channel: 'dungeon' })).id).toBe(1);
  });

  test('closes when its row is swept away, as after a long pause of its process', async () => {
    const store = new MemoryStore();
    const gate = await startGate({ store });
    await gate.use(Game).open({ id: 'dungeon', host: 'Aurora' });
    const client = await joinIo(gate, { channel: 'dungeon' });
    await store.remove('servers', [{ id: 'dungeon' }]);
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
  });

  test('closes when an outage hid that its row was swept away and made anew by another process', async () => {
    const inner = new MemoryStore();
    const store = new FailingStore(inner);
    const gate = await startGate({ store });
    await gate.use(Game).open({ id: 'dungeon', host: 'Aurora' });
    const client = await joinIo(gate, { channel: 'dungeon' });
    store.fail();
    await inner.patch('servers', 'dungeon', { owner: 'another', epoch: 1 });
    store.recover();
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
  });

  test('is refused a taken id or a bad key, and the channel that has the id plays on', async () => {
    const gate = await startGate();
    await gate.admin.addChannel({
      id: 'far',
      host: 'Aurora',
      name: 'Far',
      ip: '127.0.0.1',
      port: 1,
      max_connections: 1,
    });
    await expect(gate.use(Game).open({ id: 'one', host: 'Aurora' })).rejects.toThrow('already runs');
    await expect(gate.use(Game).open({ id: 'far', host: 'Aurora' })).rejects.toThrow('permanent');
    await expect(gate.use(Game).open({ id: 'new', host: 'Aurora', seats: 1 })).rejects.toThrow('seats');
    expect([[...gate.use(Game).channels.keys()], (await joinTcp(gate)).id]).toEqual([['one'], 1]);
  });
});
