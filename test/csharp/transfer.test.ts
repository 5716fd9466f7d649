import { setTimeout as sleep } from 'node:timers/promises';
import { Admission, Game } from 'realmgate';
import { darkrift } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { MemoryStore } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { Said, Say, sessionIn, startBehindProxy } from '../client/support.ts';
import { startPair, tokenOf } from '../players/support.ts';
import { channel, plugin, startGate } from '../support/gate.ts';
import { hasMono, joinCsharp } from '../support/mono.ts';

const channels = [channel('one'), channel('two'), channel('three'), channel('full', { max_connections: 0 })];
const arrival = (client, id = 'two') =>
  client.events.next(({ event, channel }) => event === 'joined' && channel === id);
const endings = (client) => client.events.all.filter(({ event }) => event === 'closed');
const said = (client) => client.frames.all.filter((f) => darkrift.subject(f) === 2).map((f) => Said.decode(f).text);

describe.skipIf(!hasMono)('the C# client in a transfer', () => {
  test.each(['thaw', 'freeze'])('has every packet handled and answered, after %s', async (polling) => {
    const handled = [];
    const answering = plugin(({ use }) =>
      use(Game).on(Say, async ({ text }, session) => {
        const { id } = session.channel;
        handled.push(id);
        const isTenth = handled.filter((other) => other === id).length === 10;
        if (isTenth && id !== 'three') await session.transfer(id === 'one' ? 'two' : 'three');
        await sleep(20);
        session.send(Said, { text });
      }),
    );
    const gate = await startGate({ channels, plugins: [answering] });
    const client = await joinCsharp(gate);
    await client.ask(polling);
    const texts = [];
    while (!handled.includes('three')) {
      texts.push(String(texts.length));
      expect(await client.send(Say.encode({ text: texts.at(-1) }))).toEqual({});
    }
    const flushed = client.ask('flush');
    await client.ask('thaw');
    expect(await flushed).toEqual({});
    await expect.poll(() => said(client).sort()).toEqual(texts.toSorted());
    expect(endings(client)).toMatchObject(Array(2).fill({ reason: 'transferred', unconfirmed: 0 }));
  });

  test.each([
    ['DarkRift', {}, {}],
    ['Feather', { protocol: 'feather', notice_header: 'fe' }, { framing: 'feather', noticeHeader: 'fe' }],
  ])('on %s resumes an ended session for its ticket', async (_, keys, options) => {
    const { gate, proxy } = await startBehindProxy('tcp', {}, keys);
    await gate.use(Game).open(channel('two', keys));
    const client = await joinCsharp(gate, {}, options);
    const session = sessionIn(gate);
    proxy.swallow();
    await session.transfer('two');
    session.close();
    proxy.cut();
    await arrival(client);
    expect(endings(client)).toMatchObject([{ reason: 'transferred' }]);
  });

  test('tries its ticket again while the other channel is unavailable', async () => {
    const store = new FailingStore(new MemoryStore({ shared: true }));
    const { a } = await startPair(undefined, undefined, store);
    const client = await joinCsharp(a, { token: await tokenOf('ann') });
    expect(await a.players.find('ann').session.transfer('two')).toBeUndefined();
    store.fail();
    expect(await client.next('retry')).toMatchObject({ cause: expect.stringContaining('unavailable') });
    store.recover();
    await arrival(client);
  });

  /** Transfers the client to `two` while its own join of this channel waits for `decide()`. */
  async function transferDuringJoin(target) {
    let decide;
    const slow = plugin(({ use }) =>
      use(Admission).check(({ channel }) => channel.id !== target || new Promise((resolve) => (decide = resolve))),
    );
    const gate = await startGate({ channels, plugins: [slow] });
    const client = await joinCsharp(gate);
    const own = client.ask('join', { channel: target });
    await expect.poll(() => decide).toBeDefined();
    const session = sessionIn(gate);
    await session.transfer('two');
    await client.events.next(({ type }) => type === 'transfer');
    return { gate, client, session, own, decide };
  }

  test.each([false, true])('follows if its own join is refused (the old session has ended: %s)', async (hasEnded) => {
    const { gate, client, session, own, decide } = await transferDuringJoin('full');
    if (hasEnded) await Promise.all([session.close(), client.next('closed')]);
    await client.ask('freeze');
    expect(sessionIn(gate, 'two')).toBeUndefined();
    decide();
    await expect.poll(() => sessionIn(gate, 'two')).toBeDefined();
    await client.ask('thaw');
    expect(await own).toMatchObject({ reason: 'Full' });
    await arrival(client);
  });

  test('gives the ticket back if its own join succeeds', async () => {
    const { gate, own, decide } = await transferDuringJoin('three');
    expect(await gate.count('two')).toBe(1);
    decide();
    expect(await own).toMatchObject({ channel: 'three' });
    await expect.poll(() => gate.count('two')).toBe(0);
  });

  test('gives the ticket back if it leaves', async () => {
    const { gate, client, decide } = await transferDuringJoin('three');
    await client.ask('leave');
    decide();
    await expect.poll(() => gate.count('two')).toBe(0);
    expect(await client.ask('status')).toMatchObject({ state: 'Lobby' });
  });

  test('keeps the new seat if a join that began before the game heard of it is refused', async () => {
    const gate = await startGate({ channels });
    const client = await joinCsharp(gate);
    await client.ask('freeze');
    await sessionIn(gate).transfer('two');
    await expect.poll(() => sessionIn(gate, 'two')).toBeDefined();
    const own = client.ask('join', { channel: 'full' });
    await client.ask('thaw');
    expect(await own).toMatchObject({ reason: 'Full' });
    await arrival(client);
  });
});
