import { describe, expect, test } from 'vitest';
import { Game } from 'realmgate';
import { PROCESSES_TABLE, SERVERS_TABLE } from '../../src/store/index.js';
import { FailingStore } from '../../src/testing/failing-store.js';
import { frame, joinIo, joinTcp, lobby, textOf } from '../support/clients.js';
import { channel, plugin } from '../support/gate.js';
import { listed, QUICK, service, wire } from './service.js';

/** An owner and a gateway with one link, which runs through a wire, and each with a way to the store of its own. */
async function pair({ one, ...config } = {}) {
  const { store, start } = service();
  const [line, nowhere] = [await wire(), await wire()];
  nowhere.cut();
  const startBehind = async ({ address }, more) => {
    const own = new FailingStore(store, { deadline: 100 });
    const gate = await start({ store: own, cluster: { ...QUICK, advertise: address }, ...config, ...more });
    return Object.assign(gate, { store: own });
  };
  const owner = await startBehind(line, { channels: [channel('one', one)] });
  line.target = new URL(owner.url).port;
  const gateway = await startBehind(nowhere);
  await expect.poll(() => listed(gateway)).toEqual(['one']);
  return {
    store,
    line,
    owner,
    gateway,
    nowhere,
    replace: (cluster) => start({ cluster: { ...QUICK, ...cluster }, channels: [channel('one')] }),
    kill: (gate) => [gate.store.fail(), line.cut()],
    pause: (gate) => [gate.store.freeze(), line.stall()],
    wake: (gate) => [gate.store.recover(), line.flow()],
  };
}

async function expectToPlay(sender, reader) {
  sender.send(frame('hello'));
  expect(textOf(await reader.frames.next())).toBe('hello');
}

describe('a killed owner', () => {
  test('leaves the list, its bridged clients hear closed, and its row is cleared', async () => {
    const { store, owner, gateway, kill } = await pair();
    const clients = [await joinIo(gateway), await joinIo(gateway, { resumable: true })];
    kill(owner);
    for (const { notices } of clients)
      expect(await notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    expect(await listed(gateway)).toEqual([]);
    expect(await gateway.processes.isGone(owner.id)).toBe(true);
    await expect.poll(async () => (await store.list(PROCESSES_TABLE)).map(({ id }) => id)).toEqual([gateway.id]);
  });

  test('never becomes external, though its port still answers', async () => {
    const { store, owner, gateway, kill } = await pair();
    await store.patch(SERVERS_TABLE, 'one', { check: 'tcp' });
    kill(owner);
    await expect.poll(() => gateway.processes.isMember(owner.id)).toBe(false);
    expect(await listed(gateway)).toEqual([]);
    expect(await gateway.ticket()).toMatchObject({ status: 0, reason: 'unavailable' });
  });

  test('takes its channel back when it restarts on another port', async () => {
    const { owner, gateway, kill, replace } = await pair();
    kill(owner);
    const restarted = await replace();
    await expect.poll(() => gateway.list()).toEqual(await restarted.list());
    await expectToPlay(await joinIo(gateway), await joinTcp(gateway));
  });
});

describe('a paused owner', () => {
  test('leaves the list, and comes back with its players, its queue and its run-time channels', async () => {
    const { owner, gateway, pause, wake } = await pair({ one: { max_connections: 2 } });
    await owner.use(Game).open(channel('dungeon'));
    const [a, b, waiting] = [await joinIo(gateway), await joinIo(gateway), await lobby(gateway)];
    const admitted = waiting.join({ queue: true });
    await waiting.events('queue_position').next();
    pause(owner);
    const cutShort = gateway.ticket();
    a.send(frame('during the pause'));
    expect(await cutShort).toMatchObject({ reason: 'unavailable' });
    expect(await listed(gateway)).toEqual([]);
    expect(await gateway.processes.isGone(owner.id)).toBe(true);
    expect(gateway.processes.isMember(owner.id)).toBe(true);
    wake(owner);
    await expect.poll(() => listed(gateway)).toEqual(['dungeon', 'one']);
    expect(await gateway.processes.isGone(owner.id)).toBe(false);
    expect(textOf(await b.frames.next())).toBe('during the pause');
    await b.ask('leave_channel');
    expect(await admitted).toMatchObject({ status: 1 });
  });

  test('that was replaced wakes up, ends its sessions and writes nothing', async () => {
    const { store, owner, gateway, pause, wake, replace } = await pair();
    const [bridged, direct] = [await joinIo(gateway), await joinTcp(gateway)];
    pause(owner);
    const successor = await replace();
    expect(await bridged.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    await expect.poll(() => listed(gateway)).toEqual(['one']);
    expect(await bridged.join()).toMatchObject({ status: 1 });
    await expect.poll(() => store.get(SERVERS_TABLE, 'one')).toMatchObject({ owner: successor.id, connections: 1 });
    const row = await store.get(SERVERS_TABLE, 'one');
    wake(owner);
    expect(await direct.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    await owner.stop();
    expect(await store.get(SERVERS_TABLE, 'one')).toEqual(row);
    await expectToPlay(await joinTcp(gateway), bridged);
    expect(bridged.notices.all).toHaveLength(1);
  });

  test('that never wakes loses its bridged clients, who hear closed', async () => {
    const { owner, gateway, pause } = await pair();
    const client = await joinIo(gateway);
    pause(owner);
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
  });

  test('cannot make a gateway keep all that a client sends it', async () => {
    const { owner, gateway, pause } = await pair();
    const [flooder, calm] = [await joinIo(gateway), await joinIo(gateway)];
    pause(owner);
    while (flooder.notices.all.length === 0) {
      for (let n = 0; n < 10; n++) flooder.send(frame(Buffer.alloc(100_000)));
      await flooder.ask('get_active_servers');
    }
    expect(flooder.notices.all).toMatchObject([{ type: 'closed', reason: 'limit' }]);
    expect(calm.notices.all).toEqual([]);
  });
});

describe('a gateway', () => {
  test('that is killed frees its seats, and resumable ones are held', async () => {
    const { owner, gateway, kill } = await pair();
    await joinIo(gateway);
    const { id, answer } = await joinIo(gateway, { resumable: true });
    kill(gateway);
    await expect.poll(() => owner.admin.listSessions()).toMatchObject([{ session: id, held: true }]);
    expect((await joinIo(owner, { ticket: answer.ticket, received: 0 })).id).toBe(id);
  });

  test('that is paused costs its owner no more than the cap of each session', async () => {
    const reasons = [];
    const plugins = [plugin(({ use }) => use(Game).onLeave(({ id }, reason) => reasons.push([id, reason])))];
    const { owner, gateway, pause, wake } = await pair({ plugins });
    const [busy, quiet] = [await joinIo(gateway), await joinIo(gateway)];
    const { sessions } = owner.use(Game).channels.get('one');
    pause(gateway);
    while (reasons.length === 0) {
      for (const n of Array(10).keys()) sessions.get(busy.id).sendFrame(frame(Buffer.alloc(100_000, n)));
      await new Promise(setImmediate);
    }
    sessions.get(quiet.id).sendFrame(frame('hello'));
    wake(gateway);
    await quiet.frames.next((bytes) => textOf(bytes) === 'hello');
    expect(reasons).toEqual([[busy.id, 'slow']]);
  });

  test('whose link breaks links again, and has its resumable clients resume', async () => {
    const { gateway, line } = await pair();
    const [plain, resumable] = [await joinIo(gateway), await joinIo(gateway, { resumable: true })];
    line.snap();
    expect(await plain.notices.next()).toMatchObject({ type: 'closed' });
    await resumable.events('disconnect').next();
    expect(resumable.notices.all).toEqual([]);
    const resumed = await joinIo(gateway, { ticket: resumable.answer.ticket, received: resumable.received });
    expect(resumed.id).toBe(resumable.id);
  });
});

describe('a lease', () => {
  test('refuses a second live process by name, also one that cannot reach the first', async () => {
    const { owner, gateway, line, nowhere, replace } = await pair();
    const message = `The channel id "one" is taken by another process that is running (${owner.id}).`;
    await expect(replace()).rejects.toMatchObject({ code: 'conflict', message });
    await expectToPlay(await joinIo(gateway), await joinTcp(gateway));
    await gateway.stop();
    line.cut();
    await expect(replace({ advertise: nowhere.address })).rejects.toMatchObject({ code: 'conflict', message });
  });

  test.each(['cut', 'stall'])('holds while only the link is %s', async (fault) => {
    const { owner, gateway, line } = await pair();
    line[fault]();
    await expect.poll(() => gateway.processes.isReachable(owner.id)).toBe(false);
    expect(await gateway.processes.isGone(owner.id)).toBe(false);
    await expect.poll(() => gateway.logs.some(({ msg }) => msg.includes('cannot be reached'))).toBe(true);
    await expect(gateway.processes.ask(owner.id, 'anything')).rejects.toMatchObject({ code: 'unavailable' });
  });

  test('does not lapse because the store is down', async () => {
    const { store, owner, gateway, line } = await pair();
    owner.store.fail();
    line.stall();
    await expect.poll(async () => (await store.get(PROCESSES_TABLE, owner.id)).lease).toBe('doubted');
    const verdict = gateway.processes.isGone(owner.id);
    gateway.store.fail();
    await expect(verdict).rejects.toMatchObject({ code: 'unavailable' });
    for (const gate of [gateway, owner]) gate.store.recover();
    expect(await gateway.processes.isGone(owner.id)).toBe(false);
  });

  test('needs no query while its holder answers, and is over when its holder has stopped', async () => {
    const { owner, gateway } = await pair();
    gateway.store.fail();
    expect(await gateway.processes.isGone(owner.id)).toBe(false);
    gateway.store.recover();
    await owner.stop();
    expect(await gateway.processes.isGone(owner.id)).toBe(true);
  });

  test('is written again if its row is deleted', async () => {
    const { store, owner } = await pair();
    await store.remove(PROCESSES_TABLE, [{ id: owner.id }]);
    await expect.poll(() => store.get(PROCESSES_TABLE, owner.id)).toMatchObject({ lease: 'held' });
  });
});

test('with the store down and then frozen, the list stays, guests join, and a broken link is made again', async () => {
  const { owner, gateway, line } = await pair();
  for (const fault of ['fail', 'freeze']) {
    for (const gate of [owner, gateway]) gate.store[fault]();
    expect(await listed(gateway)).toEqual(['one']);
    const client = await joinIo(gateway);
    await expectToPlay(client, await joinTcp(gateway));
    line.snap();
    await client.notices.next();
    await expect.poll(() => listed(gateway)).toEqual(['one']);
  }
});

test('clients are told the advertised address of a remote channel, not the one that it binds', async () => {
  const one = { ip: 'play.example.org', port: 60006, bind: { host: '127.0.0.1', port: 0 } };
  const { gateway } = await service().ownerAndGateways({ one });
  expect((await gateway.list()).Aurora).toMatchObject([{ ip: 'play.example.org', port: 60006 }]);
  expect(await gateway.ticket()).toMatchObject({ status: 1, ip: 'play.example.org', port: 60006 });
});
