// Separate processes on a real database, with the default timing. test/cluster has the quick form of each.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { openStore } from '../../src/store/drivers.js';
import { startProcess } from '../cluster/processes.js';
import { listed } from '../cluster/service.js';
import { frame, joinIo, joinTcp, lobby, textOf } from '../support/clients.js';
import { channel } from '../support/gate.js';
import { hasDatabase, ownDatabase } from '../support/shared-store.js';

const PEAK = join(import.meta.dirname, '../cluster/fixtures/peak.js');

describe.runIf(hasDatabase)('separate processes', { timeout: 300_000 }, () => {
  let database;

  async function cluster(one) {
    database = await ownDatabase();
    const store = database.url();
    const startOwner = () => startProcess({ store, channels: [channel('one', one)], plugins: [PEAK] });
    const [owner, ...gateways] = await Promise.all([startOwner(), startProcess({ store }), startProcess({ store })]);
    const allList = (ids) => Promise.all(gateways.map((gate) => expect.poll(() => listed(gate)).toEqual(ids)));
    await allList(['one']);
    async function rows(table) {
      const reader = await openStore(store, '', { readOnly: true });
      return reader.list(table).finally(() => reader.close());
    }
    const peak = async () =>
      (await gateways[0].http('POST', '/admin/commands', { line: 'peak', process: owner.id })).output;
    return { store, owner, gateways, startOwner, allList, rows, peak };
  }

  async function secondsFor(what, work) {
    const start = performance.now();
    await work();
    const seconds = (performance.now() - start) / 1000;
    console.info(`${what}: ${seconds.toFixed(2)} s`);
    return seconds;
  }

  async function expectToPlay(sender, reader) {
    sender.send(frame('hello'));
    expect(textOf(await reader.frames.next())).toBe('hello');
  }

  const lobbies = (count, gateways) => Promise.all(Array.from({ length: count }, (_, n) => lobby(gateways[n % 2])));

  test('of 400 clients at once through two gateways, exactly 50 get the 50 seats', async () => {
    const { gateways, peak } = await cluster({ max_connections: 50 });
    const answers = await Promise.all((await lobbies(400, gateways)).map((client) => client.join()));
    expect(answers.filter(({ status }) => status === 1)).toHaveLength(50);
    expect(answers.filter(({ reason }) => reason === 'full')).toHaveLength(350);
    expect(await peak()).toBe('50');
  });

  test('5,000 clients for 500 seats through two gateways are admitted in order, never over the cap', async () => {
    const { gateways, peak } = await cluster({ max_connections: 500 });
    const clients = [];
    while (clients.length < 5000) clients.push(...(await lobbies(250, gateways)));
    const seated = clients.splice(0, 500);
    await Promise.all(seated.map((client) => client.join()));
    const queue = [];
    const admitted = new Set();
    /** They ask all at once, and the positions that they are told say in which order they arrived. */
    async function arrive(count) {
      const arrivals = clients.splice(0, count).map(async (client) => {
        const answer = client.join({ queue: true }).then(({ status }) => status === 1 && admitted.add(client));
        return { client, answer, ...(await client.events('queue_position').next()) };
      });
      for (const one of await Promise.all(arrivals)) queue[one.position - 1] = one;
    }
    await arrive(3600);
    while (queue.length > 0) {
      const next = queue.splice(0, 100);
      for (const { socket } of seated.splice(0, 100)) socket.close();
      await Promise.all(next.map(({ answer }) => answer));
      expect(admitted).toEqual(new Set(next.map(({ client }) => client)));
      seated.push(...admitted);
      admitted.clear();
      await arrive(25);
    }
    expect(clients).toEqual([]);
    expect(await peak()).toBe('500');
  });

  test('with the database killed and then frozen, the list stays and guests join', async () => {
    const { gateways, allList, rows } = await cluster();
    async function expectServiceFor(seconds) {
      for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(500)) {
        for (const gateway of gateways) expect(await listed(gateway)).toEqual(['one']);
        const clients = [await joinIo(gateways[0]), await joinTcp(gateways[1])];
        await expectToPlay(...clients);
        for (const { socket } of clients) socket.destroy();
      }
    }
    await database.kill();
    await expectServiceFor(15);
    await database.start();
    for (const gateway of gateways)
      await expect.poll(() => gateway.http('GET', '/readyz')).toMatchObject({ ready: true });
    database.freeze();
    await expectServiceFor(15).finally(database.thaw);
    await allList(['one']);
    expect((await rows('realmgate_processes')).map(({ lease }) => lease)).toEqual(['held', 'held', 'held']);
  });

  test('a killed owner leaves every list within 10 s, and takes its channel back on another port', async () => {
    const { store, owner, gateways, startOwner, allList, rows } = await cluster();
    const client = await joinIo(gateways[0]);
    await expect(startOwner()).rejects.toThrow(`"one" is taken by another process that is running (${owner.id})`);
    expect(await secondsFor('Killed to unlisted', () => Promise.all([owner.kill(), allList([])]))).toBeLessThan(10);
    expect(await client.notices.next()).toMatchObject({ type: 'closed' });
    await secondsFor('Restarted to listed', () => Promise.all([startOwner(), allList(['one'])]));
    expect(await client.join()).toMatchObject({ status: 1 });
    await secondsFor('A start with no channel, to compare', () => startProcess({ store }));
    await expect.poll(async () => (await rows('realmgate_processes')).map(({ id }) => id)).not.toContain(owner.id);
  });

  test('an owner that is paused for 30 s comes back with its players, and blames nobody', async () => {
    const { owner, gateways, allList, rows } = await cluster();
    const [bridged, direct] = [await joinIo(gateways[0]), await joinTcp(gateways[1])];
    owner.pause();
    const thirtySeconds = sleep(30_000);
    expect(await secondsFor('Paused to unlisted', () => allList([]))).toBeLessThan(10);
    await thirtySeconds;
    owner.wake();
    await secondsFor('Woken to listed', () => allList(['one']));
    await expectToPlay(bridged, direct);
    await expectToPlay(direct, bridged);
    expect(owner.output()).not.toContain('Lost touch');
    await expect
      .poll(async () => (await rows('realmgate_processes')).map(({ lease }) => lease))
      .toEqual(['held', 'held', 'held']);
  });

  test('a paused owner that was replaced wakes up and does no harm', async () => {
    const { owner, gateways, startOwner, allList, rows } = await cluster();
    const [bridged, direct] = [await joinIo(gateways[0]), await joinTcp(gateways[1])];
    const row = async () => (await rows('servers')).find(({ id }) => id === 'one');
    owner.pause();
    let successor;
    await secondsFor('Paused to replaced', async () => (successor = await startOwner()));
    expect(await bridged.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    await allList(['one']);
    expect(await bridged.join()).toMatchObject({ status: 1 });
    await expect.poll(row).toMatchObject({ owner: successor.id, connections: 1, is_offline: false });
    const before = await row();
    owner.wake();
    expect(await direct.notices.next()).toMatchObject({ type: 'closed', reason: 'unavailable' });
    await owner.stop();
    expect(await row()).toEqual(before);
    await expectToPlay(await joinTcp(gateways[1]), bridged);
  });

  test("a killed gateway's seats are freed, or held and resumed through the other", async () => {
    const { owner, gateways } = await cluster();
    const [, resumable, friend] = [
      await joinIo(gateways[0]),
      await joinIo(gateways[0], { resumable: true }),
      await joinTcp(gateways[1]),
    ];
    await gateways[0].kill();
    await expect.poll(() => owner.http('GET', '/admin/sessions')).toMatchObject([{ held: true }, { held: false }]);
    friend.send(frame('meanwhile'));
    const resumed = await joinIo(gateways[1], { ticket: resumable.answer.ticket, received: resumable.received });
    await resumed.frames.next((bytes) => textOf(bytes) === 'meanwhile');
    expect(resumed.id).toBe(resumable.id);
  });
});
