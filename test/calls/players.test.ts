import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Declined, Game } from 'realmgate';
import { defineCall, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { decodeDecline } from '../../src/packets/index.ts';
import { joined, Said, Say } from '../client/support.ts';
import { Bag, startGame, startPair, tokenOf } from '../players/support.ts';
import { tcp } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { project } from '../support/packets-command.ts';
import { Ask, outcomeOf, Poke } from './support.ts';

const play = async (gate, id = 'one') => joined(gate.url, {}, { channel: id, token: await tokenOf('ann') });

test("a failed guard declines with the rule's explanation, whatever its `otherwise` returns", async () => {
  const heard = [];
  const gate = await startGame((players) => {
    players.add(Bag);
    players.on(Poke, { when: 'bag.gold >= 10', otherwise: async (why) => (heard.push(why), {}) }, () => {});
    players.on(Ask, { when: 'bag.gold >= 10' }, (request) => request);
  });
  const client = await play(gate);
  const declined = await client.call(Poke).catch((error) => error);
  expect(declined).toMatchObject({ code: 'rule', message: heard[0] });
  expect(heard).toEqual([expect.stringContaining('10')]);
  expect(await outcomeOf(client.call(Ask, { text: '' }))).toBe('rule');
  gate.players.find('ann').get(Bag).gold = 10;
  expect(await client.call(Poke)).toEqual({});
});

test("calls take turns with the player's packets, and a reply shows its own turn's data", async () => {
  const Add = defineCall({ name: 'Add', tag: 2, subject: 3, request: { n: t.u8 }, reply: { items: t.array(t.u8) } });
  const gate = await startGame((players) => {
    players.add(Bag);
    const add = (n, player) => (player.get(Bag).items.push(n), player.get(Bag));
    players.on(Add, ({ n }, player) => (n === 1 ? sleep(20).then(() => add(n, player)) : add(n, player)));
    players.on(Say, (_, player) => player.send(Said, { text: add(0, player).items.join('') }));
  });
  const client = await play(gate);
  const replies = [1, 2].map((n) => {
    const reply = client.call(Add, { n });
    client.send(Say, { text: '' });
    return reply;
  });
  expect(await Promise.all(replies)).toEqual([{ items: [1] }, { items: [1, 0, 2] }]);
  await expect.poll(() => client.heard.all.map(({ text }) => text)).toEqual(['10', '1020']);
});

test('an error in a turn is charged to its own plugin, and the next call goes on', async () => {
  const gate = await startGame((players) =>
    players.on(Ask, async ({ text }) => {
      if (text === 'decline') throw new Declined('no');
      return { text: text === 'misfit' ? 7 : text };
    }),
  );
  const client = await play(gate);
  const outcomes = ['misfit', 'decline', 'fine'].map((text) => outcomeOf(client.call(Ask, { text })));
  expect(await Promise.all(outcomes)).toEqual(['internal', 'no', { text: 'fine' }]);
  expect(gate.logs.filter(({ level }) => level >= 50)).toMatchObject([{ plugin: 'game-logic' }]);
});

test('a session with no player is declined', async () => {
  const gate = await startGame((players) => players.on(Poke, () => {}), { auth: undefined });
  expect(await outcomeOf((await joined(gate.url)).call(Poke))).toBe('unauthorized');
});

test('a restricted session can log in by a call, and is declined by players until then', async () => {
  const setUp = (players, { use }) => {
    players.on(Poke, () => {});
    use(Game).on(Ask, async ({ text }, session) => (await players.login(session, { id: text }), { text }));
  };
  const gate = await startGame(setUp, { channels: [channel('one', { admission: 'open' })] });
  const socket = await tcp((await gate.row('one')).port);
  await socket.read(4);
  const { frames } = socket.cut();
  const answerTo = (request) => (socket.send(request), frames.next());
  expect(decodeDecline(await answerTo(Poke.request.encode()))).toMatchObject({ code: 'unauthorized' });
  expect(Ask.reply.decode(await answerTo(Ask.request.encode({ text: 'ann' })))).toEqual({ text: 'ann' });
  expect(Poke.reply.decode(await answerTo(Poke.request.encode()))).toEqual({});
});

test('calls that wait behind a transfer are answered, also from another process', async () => {
  const { a } = await startPair((players) =>
    players.on(Ask, async ({ text }, { session }) => {
      if (text === 'move') await session.transfer('one');
      await sleep(20);
      return { text: session.channel.id };
    }),
  );
  const client = await play(a, 'two');
  const replies = await Promise.all(['move', 'next', 'last'].map((text) => client.call(Ask, { text })));
  expect(replies).toEqual(Array(3).fill({ text: 'two' }));
  await client.seen.joined.next(({ channel }) => channel === 'one');
  expect(await client.call(Ask, { text: '' })).toEqual({ text: 'one' });
});

test("a plugin's calls are in the catalog, and are answered through a reload and up to an unload", async () => {
  const source = (version) => `
    import { Declined, Game } from 'realmgate';
    import { defineCall, t } from 'realmgate/packets';
    const Ask = defineCall({ name: 'Ask', tag: 2, subject: 0x1234, request: { text: t.string }, reply: { text: t.string } });
    defineCall({ name: 'Unhandled${version}', tag: 2, subject: 9 });
    export default { name: 'shop', modules: [({ use }) => ({ init() {
      use(Game).on(Ask, async ({ text }) => {
        if (text === 'decline') throw new Declined('no');
        await new Promise((resolve) => setTimeout(resolve, 10));
        return { text: '${version}' };
      });
    } })] };`;
  const file = join(project({ 'shop.ts': source(1) }), 'shop.ts');
  const gate = await startGate({ plugins: [file] });
  const client = await joined(gate.url);
  const names = async () => (await gate.admin.catalog()).calls?.map(({ name }) => name);
  expect([await names(), await outcomeOf(client.call(Ask, { text: 'decline' }))]).toEqual([
    ['Ask', 'Unhandled1'],
    'no',
  ]);

  /** The outcomes of calls that are made one after another, up to one after this change. */
  async function outcomesDuring(change) {
    const outcomes = new Set();
    const note = async () => outcomes.add(await outcomeOf(client.call(Ask, { text: '' }).then(({ text }) => text)));
    let isDone = false;
    const first = note();
    await client.flush();
    const changed = change().finally(() => (isDone = true));
    for (await first; !isDone;) await note();
    await Promise.all([changed, note()]);
    return [...outcomes];
  }
  writeFileSync(file, source(2));
  expect(await outcomesDuring(() => gate.admin.reloadPlugin({ name: 'shop' }))).toEqual(['1', '2']);
  expect(await names()).toEqual(['Ask', 'Unhandled2']);
  expect(await outcomesDuring(() => gate.admin.unloadPlugin({ name: 'shop' }))).toEqual(['2', 'not_found']);
  expect(await names()).toBeUndefined();
});
