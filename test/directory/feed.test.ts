import { r } from 'rethinkdb-ts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Directory } from '../../src/directory/index.ts';
import { MemoryStore } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { frame, joinIo, joinTcp, lobby, textOf } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.ts';
import { scratch } from '../support/scratch.ts';

const row = (id, extra) => ({
  id,
  name: id,
  parent: 'Aurora',
  ip: '127.0.0.1',
  port: 7000,
  connections: 3,
  max_connections: 50,
  is_offline: false,
  ...extra,
});
const ids = (list) => Object.values(list).flatMap((channels) => channels.map(({ id }) => id));

async function watch(gate) {
  const client = await lobby(gate);
  await client.ask('watch_servers');
  const lists = client.events('get_active_servers');
  return Object.assign(lists, { until: (...wanted) => lists.next((list) => String(ids(list)) === String(wanted)) });
}

async function expectGameToGoOn(gate, seated, listed) {
  expect(ids(await gate.list())).toEqual(listed);
  (await joinIo(gate)).send(frame('a guest'));
  await seated.frames.next((one) => textOf(one) === 'a guest');
  expect(await gate.rest('PATCH', '/admin/channels/one', { max_connections: 99 })).toMatchObject({
    status: 503,
    body: { code: 'unavailable' },
  });
  expect([(await gate.http('GET', '/readyz')).status, (await gate.http('GET', '/healthz')).status]).toEqual([503, 200]);
}

describe('rows that others write', () => {
  async function start() {
    const store = new MemoryStore();
    const gate = await startGate({ store });
    return {
      gate,
      store,
      put: (...docs) =>
        store.put(
          'servers',
          docs.map((doc) => ({ doc })),
        ),
    };
  }

  test('are listed as they are, and a malformed edit leaves the last good version standing', async () => {
    const { gate, put } = await start();
    await put(row('good', { port: '7001', extra: 1 }), row('never', { port: 'x' }));
    await put(row('good', { is_offline: 'maybe', port: 7002 }), row('last'));
    await expect.poll(async () => ids(await gate.list())).toEqual(['good', 'last', 'one']);
    expect((await gate.list()).Aurora[0]).toMatchObject({ port: 7001, connections: 3 });
    expect(await gate.ticket({ channel: 'never' })).toMatchObject({ reason: 'unavailable' });
    expect(gate.logs.map(({ row }) => row)).toEqual(['never', 'good']);
  });

  test('in one batch are announced once, when all are there', async () => {
    const { gate, put } = await start();
    const [directory, sizes] = [gate.use(Directory), []];
    directory.onChange((change) => change === 'rows' && sizes.push(directory.channels().length));
    await put(...Array.from({ length: 100 }, (_, n) => row(`far-${n}`)));
    await expect.poll(() => sizes).toEqual([101]);
  });

  test('decide nothing about the seats of a channel that runs here', async () => {
    const { gate, store } = await start();
    await store.patch('servers', 'one', { connections: 5000 });
    await joinTcp(gate);
    await expect.poll(() => store.get('servers', 'one')).toMatchObject({ connections: 1 });
  });

  test('that are deleted never come back, and those inside play on', async () => {
    const { gate, store } = await start();
    const [leaver, stayer] = [await joinTcp(gate), await joinTcp(gate)];
    await store.remove('servers', [{ id: 'one' }]);
    await expect.poll(gate.list).toEqual({});
    leaver.socket.destroy();
    await stayer.frames.next();
    await gate.stop();
    expect(await store.get('servers', 'one')).toBeUndefined();
  });

  test('with a newer epoch end the sessions here, and nothing more is written', async () => {
    const { gate, store } = await start();
    const client = await joinIo(gate);
    const taken = await store.patch('servers', 'one', { owner: 'another', epoch: 2, connections: 9 });
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    await gate.stop();
    expect(await store.get('servers', 'one')).toEqual(taken);
  });
});

test('listing and admitting a guest make no query', async () => {
  const store = new FailingStore(new MemoryStore());
  const gate = await startGate({ store });
  // Counts are published on a timer, by patches of that field alone.
  const patch = store.patch.bind(store);
  const patched = [];
  store.patch = (table, id, fields, expected) => (
    patched.push(Object.keys(fields).join()),
    patch(table, id, fields, expected)
  );
  // A start ends with a look for unfinished deletions, on a timer that is due before this one.
  await new Promise((resolve) => setTimeout(resolve, 1));
  store.calls = 0;
  await gate.list();
  await Promise.all([joinIo(gate), joinTcp(gate), watch(gate)]);
  await expect.poll(() => patched).toContain('connections');
  expect(patched).toEqual(Array(store.calls).fill('connections'));
});

test.each(['fail', 'freeze'])(
  'a store that is made to %s is no game outage, and the list catches up whole',
  async (outage) => {
    const inner = new MemoryStore();
    const store = new FailingStore(inner, { deadline: 50 });
    const gate = await startGate({ store });
    await inner.put('servers', [{ doc: row('deleted') }, { doc: row('kept') }]);
    const [lists, seated] = [await watch(gate), await joinTcp(gate)];
    store[outage]();
    await inner.remove('servers', [{ id: 'deleted' }]);
    await inner.put('servers', [{ doc: row('added') }]);
    await expectGameToGoOn(gate, seated, ['deleted', 'kept', 'one']);
    store.recover();
    await lists.until('added', 'kept', 'one');
    expect(new Set(lists.all.map((list) => String(ids(list))))).toEqual(
      new Set(['deleted,kept,one', 'added,kept,one']),
    );
    await expect.poll(() => inner.get('servers', 'one')).toMatchObject({ connections: 2 });
  },
);

test('a stop does not wait for a store that is down', async () => {
  const store = new FailingStore(new MemoryStore());
  const gate = await startGate({ store });
  store.fail();
  await gate.stop();
  expect(gate.logs).toContainEqual(
    expect.objectContaining({ channel: 'one', msg: expect.stringContaining('Could not record') }),
  );
});

describe.skipIf(!rethinkdb)("on a ConnectServer's RethinkDB", () => {
  let server;
  beforeAll(async () => void (server = await startRethinkDb()));
  afterAll(() => server.stop());

  async function start(database, channels) {
    const table = r.db(database).table('servers');
    const rows = [{ id: 'host', name: 'Aurora', parent: null, is_offline: false }, row('far'), row('near')];
    await server.run(r.dbCreate(database));
    await server.run(r.db(database).tableCreate('servers'));
    await server.run(table.insert(rows));
    return { table, rows, gate: await startGate({ store: server.url(database), data: scratch(), channels }) };
  }

  test('its rows are served unchanged, and edits by hand reach a watching client', async () => {
    const { gate, table, rows } = await start('drop_in', []);
    const lists = await watch(gate);
    expect((await lists.next()).Aurora[0]).toEqual({
      id: 'far',
      ip: '127.0.0.1',
      port: 7000,
      connections: 3,
      max_connections: 50,
      name: 'far',
    });
    expect(await server.run(table.orderBy('name'))).toEqual(rows);
    await server.run(table.get('far').update({ is_offline: true }));
    await lists.until('near');
    await server.run(table.get('host').update({ is_offline: true }));
    await lists.until();
  });

  test.each([
    ['killed', 'kill', 'start'],
    ['frozen', 'freeze', 'thaw'],
  ])('a database that is %s is no game outage', async (name, fail, recover) => {
    const { gate, table } = await start(name, [channel('one')]);
    const [lists, seated] = [await watch(gate), await joinTcp(gate)];
    await server[fail]();
    await expectGameToGoOn(gate, seated, ['far', 'near', 'one']).finally(() => server[recover]());
    await server.run(table.wait());
    await server.run(table.get('far').delete());
    await lists.until('near', 'one');
    expect(new Set(lists.all.map((list) => String(ids(list))))).toEqual(new Set(['far,near,one', 'near,one']));
    await expect.poll(() => server.run(table.get('one'))).toMatchObject({ parent: 'Aurora', connections: 2 });
  });
});
