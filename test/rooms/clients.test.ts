import { describe, expect, onTestFinished, test } from 'vitest';
import { Lobby, Rooms } from 'realmgate';
import { runBots, startGame } from 'realmgate/testing';
import { Inbox, lobby } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { csharpClient, hasMono } from '../support/mono.js';
import { arena, ask, askAsGuest, client, guest, withRooms } from './support.js';

const choices = { map: ['desert', 'ice & 雪'] };
const [, ICE] = choices.map;

describe.each(['socket.io', 'tcp', 'websocket'])('the client, by %s', (transport) => {
  test('opens a private room, joins by its code, and comes back as a new client', async () => {
    const gate = await startGate({ rooms: [arena()], auth: { guests: true } });
    const [ann, bob] = [(await guest(gate)).token, (await guest(gate)).token];
    const { channel, code } = await client(gate, { transport }, ann).join({ room: 'arena', private: true });
    expect(code).toHaveLength(8);
    const friend = await client(gate, { transport }, bob).join({ room: 'arena', code, resumable: false });
    expect(friend).toEqual({ session: 2, channel, code });
    expect(await client(gate, { transport }, ann).join({ rejoin: true })).toEqual({ session: 1, channel, code });
  });

  test('lists and watches rooms by their fields', async () => {
    const gate = await startGate({ rooms: [arena({ choices })] });
    await ask(gate, { room: 'arena' });
    const [viewer, lists] = [client(gate, { transport }), new Inbox()];
    viewer.watchRooms('arena', { map: ICE }, lists.push);
    expect(await lists.next()).toEqual([]);
    const { channel } = await ask(gate, { room: 'arena', fields: { map: ICE } });
    const listed = [{ id: channel, kind: 'arena', connections: 1, max_connections: 4, fields: { map: ICE } }];
    expect(await viewer.listRooms('arena', { map: ICE })).toEqual(listed);
    expect(await lists.next()).toEqual(listed);
    await expect(viewer.listRooms('arena', { 'no name': 1 })).rejects.toMatchObject({ reason: 'request' });
  });
});

test("get_rooms answers a plain socket, unless a game's plugin has that event", async () => {
  const gate = await startGate({ rooms: [arena()] });
  const { id } = await gate.use(Rooms).open('arena', { access: 'public' });
  await gate.use(Rooms).open('arena', { access: 'code' });
  const socket = await lobby(gate);
  expect(await socket.ask('get_rooms', { room: 'arena' })).toMatchObject({ rooms: [{ id }] });
  expect(await socket.ask('watch_rooms', {})).toMatchObject({ reason: 'request' });

  const own = withRooms((_, { use }) => use(Lobby).on('get_rooms', () => 'mine'));
  expect(await (await lobby(await startGate({ plugins: [own] }))).ask('get_rooms')).toBe('mine');
});

test('the bots fill rooms, and the metrics count them', async () => {
  const gate = await startGate({ rooms: [arena()] });
  const report = await runBots({ url: gate.url, room: 'arena', count: 8, seconds: 0.3, ramp: 1000 });
  expect(report).toMatchObject({ isClean: true, bots: { joined: 8 } });
  const metrics = await fetch(`${gate.url}/metrics`, { headers: { authorization: 'Bearer a-token-for-tests' } });
  expect(await metrics.text()).toMatch(/realmgate_rooms_opened_total\{kind="arena".*} 2/);
});

test('the test kit joins rooms', async () => {
  const game = await startGame({ rooms: [arena()] });
  onTestFinished(game.stop);
  const { seat } = await game.join({ room: 'arena' }, { transport: 'tcp' });
  expect(await game.command('rooms arena')).toContain(seat.channel);
  expect((await game.join({ room: 'of my own' })).seat.channel).toBe('test');
});

test.skipIf(!hasMono)('the C# client opens, lists and joins rooms, and comes back after a relaunch', async () => {
  const gate = await startGate({ rooms: [arena({ choices })], auth: { guests: true } });
  const { token } = await guest(gate);
  const first = await csharpClient(gate.url);
  const fields = { map: ICE };
  const open = await first.ask('join', { room: 'arena', fields, token });
  const listed = [{ id: open.channel, kind: 'arena', connections: 1, max_connections: 4, fields }];
  expect(await first.ask('rooms', { room: 'arena', fields })).toEqual(listed);
  await first.ask('watchRooms', { room: 'arena' });
  expect((await first.next('rooms')).rooms).toEqual(listed);

  const friends = await askAsGuest(gate, { room: 'arena', private: true });
  expect(await first.ask('join', { room: 'arena', code: friends.code, token })).toMatchObject({
    channel: friends.channel,
  });
  const { channel, code } = await first.ask('join', { room: 'arena', private: true, token });
  expect(code).toHaveLength(8);
  first.exited.catch(() => {});
  first.child.kill('SIGKILL');
  expect(await (await csharpClient(gate.url)).ask('join', { rejoin: true, token })).toMatchObject({ channel, code });
});
