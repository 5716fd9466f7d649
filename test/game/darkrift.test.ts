import { Game } from 'realmgate';
import { darkrift, darkriftFrame, definePacket, Distribution, t } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { frame, Inbox, joinIo, joinTcp, tcp, textOf } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';
import { vectors } from '../support/vectors.ts';

const cases = vectors('darkrift');
const Say = definePacket({ name: 'Say', tag: 2, subject: 1, fields: { text: t.string } });
const Said = definePacket({ name: 'Said', tag: 2, subject: 2, sentBy: 'server', fields: { text: t.string } });
const withGame = (init, config) => startGate({ plugins: [plugin(({ use }) => init(use(Game)))], ...config });
const joinMany = async (gate, count) => {
  const clients = [];
  while (clients.length < count) clients.push(await joinTcp(gate));
  return clients;
};

/** What each client has been sent before a marker that the server sends now. */
async function heardBy(gate, clients, read = textOf) {
  const marker = frame('marker');
  for (const session of gate.use(Game).channels.get('one').sessions.values()) session.sendFrame(marker);
  await Promise.all(clients.map(({ frames }) => frames.next((one) => one.equals(marker))));
  return clients.map((client) => {
    const heard = client.frames.all.slice(client.told ?? 0, -1);
    client.told = client.frames.all.length;
    return heard.map(read);
  });
}

/** Sends frames and waits until the server has read them. */
async function say(gate, client, ...frames) {
  const { traffic } = gate.use(Game);
  const expected = traffic.framesIn + frames.length;
  client.send(Buffer.concat(frames));
  await expect.poll(() => traffic.framesIn).toBe(expected);
}

describe('relaying', () => {
  test('follows the distribution, and stamps the true sender', async () => {
    const handled = [];
    const gate = await withGame((game) => game.onServerFrame((one) => handled.push(textOf(one))));
    const clients = await joinMany(gate, 3);
    const lying = (text, distribution, destination = 0, tag = 1) =>
      frame(text, { sender: 2, distribution, destination, tag, subject: 2 });
    const sent = [lying('all', 0), lying('server', 1), lying('others', 2), lying('third', 3, 3), lying('self', 3, 1)];
    await say(
      gate,
      clients[0],
      ...sent,
      lying('nobody', 3, 9),
      lying('reply', 4, 2),
      lying('custom', 5),
      lying('notice', 0, 0, 255),
    );
    expect(await heardBy(gate, clients, (one) => `${darkrift.sender(one)} ${textOf(one)}`)).toEqual([
      ['1 all', '1 self'],
      ['1 all', '1 others'],
      ['1 all', '1 others', '1 third'],
    ]);
    expect(handled).toEqual(['all', 'server']);
    expect(clients[1].notices.all).toEqual([]);
  });

  test('is off by default, and the first dropped frame logs the option', async () => {
    const handled = [];
    const gate = await withGame((game) => game.onServerFrame((one) => handled.push(textOf(one))), {
      channels: [channel('one', { relay: undefined })],
    });
    const clients = await joinMany(gate, 2);
    await say(
      gate,
      clients[0],
      frame('a'),
      frame('b', { distribution: Distribution.all }),
      frame('c', { distribution: 3, destination: 2 }),
    );
    expect(await heardBy(gate, clients)).toEqual([[], []]);
    expect(handled).toEqual(['b']);
    expect(gate.logs.filter(({ msg }) => msg.includes('relay: true'))).toHaveLength(1);
  });

  test("never passes on a packet that is the server's to send", async () => {
    const gate = await withGame((game) => game.declare(Said));
    const clients = await joinMany(gate, 2);
    await say(gate, clients[0], frame('forged', { tag: 2, subject: 2 }), frame('plain'));
    expect(await heardBy(gate, clients)).toEqual([[], ['plain']]);
  });

  test('a frame hook vetoes by returning false or by throwing', async () => {
    const hook = (one) => (textOf(one) === 'throw' ? JSON.parse('{') : textOf(one) !== 'veto');
    const gate = await withGame((game) => game.onFrame(hook));
    const clients = await joinMany(gate, 2);
    await say(gate, clients[0], frame('veto'), frame('throw'), frame('fine'));
    expect(await heardBy(gate, clients)).toEqual([[], ['fine']]);
  });

  test('tells the others when a client leaves, however it went, and reuses the lowest id', async () => {
    const gate = await startGate();
    const [resets, saysGoodbye, stays] = await joinMany(gate, 3);
    const leaves = await joinIo(gate);
    resets.socket.resetAndDestroy();
    saysGoodbye.send(frame('', { tag: 255, subject: 0 }));
    leaves.socket.close();
    await expect.poll(gate.count).toBe(1);
    const [heard] = await heardBy(
      gate,
      [stays],
      (one) => `${darkrift.tag(one)}/${darkrift.subject(one)} ${darkrift.sender(one)}`,
    );
    expect(heard.sort()).toEqual(['255/0 1', '255/0 2', '255/0 4']);
    expect((await joinMany(gate, 3)).map(({ id }) => id)).toEqual([1, 2, 4]);
  });
});

describe('typed packets', () => {
  test('go to one session, a group, a channel or everyone, in the order sent', async () => {
    const gate = await withGame((game) =>
      game.on(Say, ({ text }, session) => {
        if (text === 'join') return session.join('party');
        session.send(Said, { text: 'you' });
        session.channel.broadcast(Said, { text: 'others' }, { except: session });
        session.channel.broadcast(Said, { text: 'party' }, { group: 'party' });
        session.channel.broadcast(Said, { text: 'rest of party' }, { group: 'party', except: session });
        game.broadcast(Said, { text: 'world' });
      }),
    );
    const clients = await joinMany(gate, 3);
    await say(gate, clients[1], Say.encode({ text: 'join' }));
    await say(gate, clients[0], Say.encode({ text: 'join' }), Say.encode({ text: 'go' }));
    expect(await heardBy(gate, clients, (one) => Said.decode(one).text)).toEqual([
      ['you', 'party', 'world'],
      ['others', 'party', 'rest of party', 'world'],
      ['others', 'world'],
    ]);
    const [reply] = clients[0].frames.all;
    expect([darkrift.sender(reply), darkrift.distribution(reply), darkrift.destination(reply)]).toEqual([
      0,
      Distribution.reply,
      1,
    ]);
    clients[1].socket.destroy();
    await expect.poll(() => gate.use(Game).channels.get('one').members('party').size).toBe(1);
  });

  test('that do not fit are dropped with a log line, and the session goes on', async () => {
    const heard = new Inbox();
    const gate = await withGame((game) => game.on(Say, heard.push));
    (await joinTcp(gate)).send(
      Buffer.concat([frame([200], { distribution: 1, tag: 2, subject: 1 }), Say.encode({ text: 'whole' })]),
    );
    expect(await heard.next()).toEqual({ text: 'whole' });
    expect(gate.logs).toMatchObject([{ cause: expect.stringContaining('Say') }]);
  });
});

describe('an open channel', () => {
  test('greets a stock client, refuses when full or offline, and sends no notices', async () => {
    const gate = await startGate({
      channels: [channel('one', { admission: 'open', max_connections: 1, versions: ['1'] })],
    });
    const { port } = await gate.row('one');
    const greeting = async (client) => (await client.read(4)).toString('hex');
    const [first, second] = [await tcp(port), await tcp(port)];
    expect([await greeting(first), await greeting(second)]).toEqual(['01000100', '01010000']);
    await second.closed;

    first.cut();
    await gate.admin.announce({ message: 'Hello' });
    await gate.admin.kickAll();
    await first.closed;
    expect(first.notices.all).toEqual([]);
    expect(first.frames.all.map((one) => [darkrift.tag(one), darkrift.subject(one)])).toEqual([[255, 1]]);

    await gate.admin.updateChannel({ id: 'one', is_offline: true });
    expect(await greeting(await tcp(port))).toBe('01010000');
  });

  test('is named to a TCP client of the lobby with no ticket, and no transfer strands one there', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('open', { admission: 'open' })] });
    const { port } = await gate.row('open');
    expect(await gate.ticket({ channel: 'open' })).toEqual({ status: 1, ip: '127.0.0.1', port });
    await joinTcp(gate);
    const [session] = gate.use(Game).channels.get('one').sessions.values();
    expect(await session.transfer('open')).toMatchObject({ reason: 'request' });
    expect([await gate.count('one'), await gate.count('open')]).toEqual([1, 0]);
  });

  test.skipIf(!cases)("replays the original's conversation, less its defects", async () => {
    let handled = 0;
    const pong = Buffer.from('0001000000ffffffff0100000000000000060100000004706f6e670b', 'hex');
    const answer = (one, session) => {
      handled++;
      const header = {
        version: 0,
        distribution: Distribution.reply,
        destination: session.id,
        tag: 200,
        subject: darkrift.subject(one),
      };
      if (darkrift.tag(one) === 200) session.sendFrame(darkriftFrame(header, pong));
    };
    const gate = await withGame((game) => game.onServerFrame(answer), {
      channels: [channel('one', { admission: 'open' })],
    });
    const { port } = await gate.row('one');
    const clients = new Map();
    const [left, , closing] = cases.notices.map(({ hex }) => Buffer.from(hex, 'hex'));
    const withId = (bytes, offset, id) =>
      Buffer.from(bytes)
        .fill(id, offset, offset + 1)
        .toString('hex');

    for (const { action, client: name, hex, command, receives, serverHook } of cases.conversation) {
      const client = clients.get(name ?? 'A');
      let expected = action === 'connect' ? {} : receives;
      handled = 0;
      if (action === 'connect') {
        const joined = await tcp(port);
        const id = parseInt(receives[name], 16);
        expect([...(await joined.read(4))]).toEqual([1, 0, id, 0]);
        clients.set(name, Object.assign(joined.cut(), { id }));
      } else if (hex) await say(gate, client, Buffer.from(hex, 'hex'));
      if (command === 'stop') {
        await gate.stop();
        for (const one of clients.values())
          expect((await one.frames.next()).toString('hex')).toBe(withId(closing, 8, one.id));
        continue;
      }
      if (action === 'drop') client.socket.destroy();
      if (command) {
        gate.use(Game).channels.get('one').sessions.get(1).close();
        expect((await client.frames.next()).toString('hex')).toBe(withId(closing, 8, 1));
      }
      if (action !== 'connect' && action !== 'send') {
        clients.delete(name ?? 'A');
        await expect.poll(gate.count).toBe(clients.size);
        // The original tells nobody of a drop or a kick.
        if (action !== 'disconnect')
          expected = Object.fromEntries([...clients.keys()].map((other) => [other, withId(left, 5, client.id)]));
      }
      const heard = await heardBy(gate, [...clients.values()], (one) => one.toString('hex'));
      expect(heard.map((frames) => frames.join(''))).toEqual([...clients.keys()].map((other) => expected[other] ?? ''));
      expect(handled).toBe(Number(serverHook));
    }
  });
});
