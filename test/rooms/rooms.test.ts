import { expect, test } from 'vitest';
import { Admission, Game, Rooms, refuse } from 'realmgate';
import { frame, joinIo, joinTcp, lobby, redeem, redeemWs, textOf } from '../support/clients.js';
import { createGate, startGate } from '../support/gate.js';
import { arena, ask, countsOf, guest, roomsOf, withRooms } from './support.js';

const application = (request = {}) => ({ request, address: '127.0.0.1', exempt: true });

test('clients of every transport meet in one room, which closes when they have left', async () => {
  const events = [];
  const listen = withRooms((rooms) => {
    rooms.onOpen('arena', (room) => events.push(['open', room.id]));
    rooms.onClose('arena', (room) => events.push(['close', room.id, room.channel.sessions.size]));
  });
  const gate = await startGate({ rooms: [arena()], plugins: [listen] });
  const byTcp = await ask(gate, { room: 'arena' });
  const byWs = await ask(gate, { room: 'arena', via: 'websocket' });
  const [ann, bob] = [await redeem(byTcp), await redeemWs(byWs)];
  const cy = await joinIo(gate, { channel: undefined, room: 'arena' });
  expect([byWs.channel, cy.answer.channel]).toEqual([byTcp.channel, byTcp.channel]);

  ann.send(frame('hello'));
  expect([textOf(await bob.frames.next()), textOf(await cy.frames.next())]).toEqual(['hello', 'hello']);
  expect(Object.values(await gate.list()).flatMap((rows) => rows.map(({ id }) => id))).toEqual(['one']);
  expect((await gate.admin.listChannels()).map(({ id }) => id)).toEqual(['one']);

  for (const { socket } of [ann, bob, cy]) (socket.end ?? socket.close).call(socket);
  await expect
    .poll(() => events)
    .toEqual([
      ['open', byTcp.channel],
      ['close', byTcp.channel, 0],
    ]);
  expect(await ask(gate, { channel: byTcp.channel })).toMatchObject({ reason: 'unavailable' });
  expect((await redeem(byTcp)).answer).toBe('NO ticket');
});

test('400 at once for rooms of 4 make 100 rooms on one port, although the checks are slow', async () => {
  const slow = withRooms((_, { use }) => use(Admission).check(() => new Promise((resolve) => setTimeout(resolve, 5))));
  const gate = await startGate({ rooms: [arena()], plugins: [slow] });
  const answers = await Promise.all(Array.from({ length: 400 }, () => ask(gate, { room: 'arena' })));
  expect(new Set(answers.map(({ port }) => port)).size).toBe(1);
  expect(await countsOf(gate)).toEqual(Array(100).fill(4));
});

test('the log explains relay once for each kind of room', async () => {
  const kinds = ['arena', 'cave'].map((kind) => arena({ kind, max_connections: 1, relay: false }));
  const gate = await startGate({ rooms: kinds });
  for (const room of ['arena', 'arena', 'arena', 'cave']) (await redeem(await ask(gate, { room }))).send(frame('hi'));
  const warned = () => gate.logs.filter(({ msg }) => msg.includes('relay: true')).map(({ kind }) => kind);
  await expect.poll(warned).toEqual(['arena', 'cave']);
});

test('a newcomer goes to the fullest room', async () => {
  const gate = await startGate({ rooms: [arena()] });
  const seats = [];
  for (let i = 0; i < 12; i++) seats.push(await ask(gate, { room: 'arena' }));
  for (const i of [0, 1, 2, 4, 8, 9]) await gate.http('POST', '/lobby/leave', seats[i]);
  const next = [];
  for (let i = 0; i < 4; i++) next.push((await ask(gate, { room: 'arena' })).channel);
  expect(next).toEqual([4, 8, 8, 0].map((i) => seats[i].channel));
});

test('a room that nobody enters closes, whoever opened it', async () => {
  const gate = await startGate({ rooms: [arena()], limits: { ticket_seconds: 0.3 } });
  await gate.use(Rooms).open('arena');
  await ask(gate, { room: 'arena' });
  await ask(gate, { room: 'arena', private: true });
  expect(await countsOf(gate)).toEqual([0, 1, 1]);
  await expect.poll(() => roomsOf(gate)).toEqual([]);
  expect([...gate.use(Game).channels.keys()]).toEqual(['one']);
});

test('an empty room waits for empty_seconds, and is filled meanwhile', async () => {
  const gate = await startGate({ rooms: [arena({ empty_seconds: 60 })] });
  const first = await ask(gate, { room: 'arena' });
  await gate.http('POST', '/lobby/leave', first);
  expect(await countsOf(gate)).toEqual([0]);
  expect((await ask(gate, { room: 'arena' })).channel).toBe(first.channel);
});

test('a refused client opens no room', async () => {
  const picky = withRooms((_, { use }) =>
    use(Admission).check(({ channel, request }) => channel.kind !== 'arena' || !request.rude || refuse('auth', 'No.')),
  );
  const rooms = [
    arena({ versions: ['2'] }),
    arena({ kind: 'vip', rule: '0' }),
    arena({ kind: 'cave', joinable: false }),
  ];
  const gate = await startGate({ rooms, plugins: [picky] });
  const reasons = async (...requests) => Promise.all(requests.map(async (one) => (await ask(gate, one)).reason));
  expect(
    await reasons({ room: 'arena' }, { room: 'arena', version: '2', rude: true }, { room: 'vip' }, { room: 'cave' }),
  ).toEqual(['version', 'auth', 'rule', 'rule']);
  expect(await reasons({ room: 'Arena' }, { room: 7 }, { room: 'arena', fields: [] }, { code: 'x' })).toEqual([
    'unavailable',
    'request',
    'request',
    'request',
  ]);
  expect(await roomsOf(gate)).toEqual([]);
});

test("a request that names a channel keeps its own fields, even if they are called like a room's", async () => {
  const gate = await startGate({ rooms: [arena()] });
  const own = { room: 7, code: {}, private: 'yes', fields: 1, rejoin: true };
  expect(await gate.ticket(own)).toMatchObject({ status: 1, channel: 'one' });
  expect(await ask(gate, { host_name: 'Aurora', ...own })).toMatchObject({ status: 1, channel: 'one' });
});

test('a private room takes its code as people type it, and nothing else', async () => {
  const gate = await startGate({ rooms: [arena(), arena({ kind: 'other' })] });
  const { answer } = await joinIo(gate, { channel: undefined, room: 'arena', private: true });
  const { code, channel } = answer;
  expect(code).toMatch(/^[^01IOL]{8}$/);
  expect((await ask(gate, { room: 'arena' })).channel).not.toBe(channel);
  expect(await ask(gate, { channel })).toMatchObject({ reason: 'rule' });
  expect(await ask(gate, { channel, room: 'arena', code })).toMatchObject({ reason: 'rule' });
  expect(await ask(gate, { room: 'other', code })).toMatchObject({ reason: 'unavailable' });

  for (const typed of [code, ` ${code.toLowerCase()} `, `${code.slice(0, 4)}-${code.slice(4)}`])
    expect(await ask(gate, { room: 'arena', code: typed })).toMatchObject({ channel, code });
  expect(await ask(gate, { room: 'arena', code })).toMatchObject({ reason: 'full' });
});

test('a flood of rooms that a plugin opens and nobody enters keeps no one else from opening one', async () => {
  const gate = await startGate({ rooms: [arena()], limits: { rooms_per_process: 120 } });
  const rooms = gate.use(Rooms);
  const occupied = await ask(gate, { room: 'arena', private: true });
  const flood = await Promise.all(Array.from({ length: 300 }, () => rooms.open('arena')));
  const late = await ask(gate, { room: 'arena' });
  await expect
    .poll(() => rooms.all().map(({ id }) => id))
    .toEqual([occupied.channel, ...flood.slice(-118).map(({ id }) => id), late.channel]);
});

test('rooms and wrong codes are limited for each address, and rooms for each process', async () => {
  const limits = { rooms_per_address: 2, rooms_per_process: 3, wrong_codes_per_minute: 2 };
  const gate = await startGate({ rooms: [arena()], trust_proxy: ['loopback'], limits });
  const from = (last, request) => ask(gate, { room: 'arena', ...request }, { 'x-forwarded-for': `192.0.2.${last}` });
  const [first, { code }] = [await from(1, { private: true }), await from(1, { private: true })];
  expect(await from(1)).toMatchObject({ reason: 'limit', limit: 'rooms_per_address' });
  const { channel } = await from(2);
  expect(await from(1)).toMatchObject({ channel });
  expect(await from(3, { private: true })).toMatchObject({ reason: 'full' });
  await expect(gate.use(Rooms).open('arena')).rejects.toMatchObject({ code: 'limit' });
  await gate.admin.closeRoom({ id: first.channel });
  expect(await from(1, { private: true })).toMatchObject({ status: 1 });

  for (let i = 0; i < 2; i++) expect(await from(4, { code: 'BBBBBBBB' })).toMatchObject({ reason: 'unavailable' });
  expect(await from(4, { code })).toMatchObject({ limit: 'wrong_codes_per_minute' });
  expect(await from(5, { code })).toMatchObject({ status: 1 });
});

test("clients choose among a kind's choices, and filter by what the game has set", async () => {
  const choices = { map: ['desert', 'ice'], level: [1, 2] };
  const gate = await startGate({ rooms: [arena({ choices })] });
  const join = (fields) => ask(gate, { room: 'arena', fields });
  const [ice, desert] = [await join({ map: 'ice', level: '2' }), await join({ map: 'desert' })];
  expect((await roomsOf(gate)).map(({ fields }) => fields)).toEqual([
    { map: 'ice', level: 2 },
    { map: 'desert', level: 1 },
  ]);
  expect((await join({ level: 2 })).channel).toBe(ice.channel);
  for (const fields of [{ map: 'moon' }, { mode: 'ctf' }, { constructor: 'x' }])
    expect(await join(fields)).toMatchObject({ reason: 'full' });
  gate.use(Rooms).get(desert.channel).setFields({ mode: 'ctf' });
  expect((await join({ mode: 'ctf' })).channel).toBe(desert.channel);
});

test("a plugin's room gets its options, admits only those who are sent, and waits for its onOpen", async () => {
  const seen = [];
  const dungeons = withRooms((rooms, { use }) => {
    rooms.declare({ kind: 'cave', host: 'Caves', max_connections: 2 });
    rooms.onOpen('cave', async (room) => {
      await new Promise((resolve) => setTimeout(resolve, 20));
      if (room.options.isBroken) throw new Error('No such map.');
      seen.push(room.options);
    });
    use(Game).onJoin(({ channel }) => seen.push(rooms.get(channel)?.kind));
  });
  const gate = await startGate({ plugins: [dungeons] });
  const ann = await joinTcp(gate);
  const { id } = await gate.use(Rooms).open('cave', { options: { depth: 3 } });
  expect(await ask(gate, { channel: id })).toMatchObject({ reason: 'rule' });
  expect(await gate.use(Game).channels.get('one').sessions.get(1).transfer(id)).toBeUndefined();
  expect((await redeem(await ann.notices.next())).answer).toBe('OK 1');
  expect(seen).toEqual([undefined, { depth: 3 }, 'cave']);

  await expect(gate.use(Rooms).open('cave', { options: { isBroken: true } })).rejects.toMatchObject({ code: 'plugin' });
  await expect(gate.use(Rooms).open('cove')).rejects.toMatchObject({ code: 'not_found' });
  await expect.poll(() => countsOf(gate)).toEqual([1]);
});

test('the client that opens a room enters only after an async onOpen', async () => {
  const order = [];
  const slow = withRooms((rooms, { use }) => {
    rooms.onOpen('arena', () => new Promise((resolve) => setTimeout(resolve, 50)).then(() => order.push('open')));
    use(Game).onJoin(() => order.push('join'));
  });
  await joinIo(await startGate({ rooms: [arena()], plugins: [slow] }), { channel: undefined, room: 'arena' });
  expect(order).toEqual(['open', 'join']);
});

test('a locked room takes no newcomer, by kind, id or code, until it is unlocked', async () => {
  const gate = await startGate({ rooms: [arena()] });
  const rooms = gate.use(Rooms);
  const [{ channel }, secret] = [await ask(gate, { room: 'arena' }), await ask(gate, { room: 'arena', private: true })];
  await Promise.all([rooms.lock(channel), rooms.lock(secret.channel)]);
  expect(await rooms.list('arena')).toEqual([]);
  expect(await ask(gate, { channel })).toMatchObject({ reason: 'full', message: 'This room is locked.' });
  expect(await ask(gate, { room: 'arena', code: secret.code })).toMatchObject({ reason: 'full' });
  expect((await ask(gate, { room: 'arena' })).channel).not.toBe(channel);
  await rooms.unlock(channel);
  expect(await ask(gate, { channel })).toMatchObject({ status: 1 });
});

test('a group gets all of its seats or none', async () => {
  const gate = await startGate({ rooms: [arena({ versions: ['1'] })] });
  const { id } = await gate.use(Rooms).open('arena');
  const reserve = (...versions) =>
    gate.use(Admission).reserveGroup(
      id,
      versions.map((version) => application({ version })),
    );
  expect(await reserve('1', '2', '1')).toMatchObject({ reason: 'version', member: 1 });
  expect(await countsOf(gate)).toEqual([0]);
  const [first, second] = await Promise.all([reserve('1', '1', '1'), reserve('1', '1')]);
  expect(second).toMatchObject({ reason: 'full' });
  expect(await countsOf(gate)).toEqual([3]);
  const socket = await lobby(gate);
  expect(await socket.join({ channel: id, ticket: first.grants[2].ticket })).toMatchObject({ status: 1, channel: id });
});

test("a group's transfer that one member's enter hook refuses leaves no seat taken", async () => {
  const picky = withRooms((_, { use }) => use(Admission).enter(({ applicant }) => !applicant.request.rude));
  const gate = await startGate({ rooms: [arena({ empty_seconds: 60 })], plugins: [picky] });
  const { id } = await gate.use(Rooms).open('arena');
  const group = [{}, { rude: true }].map((request) => ({ ...application(request), from: 'one' }));
  expect(await gate.use(Admission).reserveGroup(id, group)).toMatchObject({ reason: 'auth', member: 1 });
  expect(await countsOf(gate)).toEqual([0]);
});

test("the host's switch, rule and drain apply to its rooms", async () => {
  const gate = await startGate({ rooms: [arena({ host: 'Arenas' })], auth: { guests: true } });
  const { token } = await guest(gate);
  const seat = await ask(gate, { room: 'arena', token });
  const ann = await redeem(seat);
  const reasons = () =>
    Promise.all(
      [
        { room: 'arena', token },
        { channel: seat.channel, token },
      ].map(async (one) => (await ask(gate, one)).reason),
    );

  await gate.admin.updateHost({ name: 'Arenas', rule: '0' });
  expect(await reasons()).toEqual(['rule', 'rule']);
  await gate.admin.updateHost({ name: 'Arenas', rule: null, is_offline: true });
  expect(await reasons()).toEqual(['unavailable', 'unavailable']);
  await expect(gate.use(Rooms).open('arena')).rejects.toMatchObject({ code: 'unavailable' });
  await gate.admin.drainHost({ name: 'Arenas', seconds: 0, message: 'Bye.' });
  expect(await ann.notices.next(({ type }) => type === 'closed')).toMatchObject({ reason: 'drained' });
  await expect.poll(() => roomsOf(gate)).toEqual([]);
});

test('a mistake in a kind stops the start, and names itself', async () => {
  const start = async (config) => createGate(config).start();
  await expect(start({ rooms: [arena({ kind: 'big arena' })] })).rejects.toThrow(/kind.*Expected up to 32/);
  await expect(start({ rooms: [arena(), arena()] })).rejects.toThrow('Another kind is named "arena"');
  await expect(start({ rooms: [arena({ protocol: 'darkrfit' })] })).rejects.toThrow(/"arena".*darkrift/);
  await expect(start({ rooms: [arena({ rule: 'levle > 3' })] })).rejects.toThrow(/"arena".*levle/);
  await expect(start({ rooms: [arena()], room_port: { tls: true } })).rejects.toThrow('room_port sets tls');
});
