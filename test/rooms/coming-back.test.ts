import { expect, test } from 'vitest';
import { Game, Rooms } from 'realmgate';
import { joinIo, redeem, redeemWs } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { arena, ask, askAsGuest, countsOf, guest, roomsOf } from './support.js';

const start = (extra = {}) => startGate({ rooms: [arena({ max_connections: 2 })], auth: { guests: true }, ...extra });
const isHeld = async (gate) => (await gate.admin.listSessions()).some(({ held }) => held);

/** Each gives a seat's channel, and a way to drop it. */
const JOINS = {
  async tcp(gate, request) {
    const answer = await askAsGuest(gate, request);
    const { socket } = await redeem(answer);
    return { ...answer, drop: () => socket.destroy() };
  },
  async websocket(gate, request) {
    const answer = await ask(gate, { ...request, via: 'websocket' });
    const { socket } = await redeemWs(answer);
    return { ...answer, drop: () => socket.terminate() };
  },
  async 'socket.io'(gate, request) {
    const { answer, socket } = await joinIo(gate, { channel: undefined, ...request });
    return { ...answer, drop: () => socket.close() };
  },
};

test.each(Object.keys(JOINS))(
  'a player gets their seat back in a full, locked and private room, by %s',
  async (via) => {
    const gate = await start();
    const { token } = await guest(gate);
    const join = (request) => JOINS[via](gate, { token, resumable: true, ...request });
    let seat = await join({ room: 'arena', private: true });
    const { channel, code } = seat;
    await JOINS.tcp(gate, { room: 'arena', code });
    await gate.use(Rooms).lock(channel);

    for (const request of [{ rejoin: true }, { channel }, { room: 'arena' }, { room: 'arena', code }]) {
      seat.drop();
      await expect.poll(() => isHeld(gate), { interval: 5 }).toBe(true);
      seat = await join(request);
      expect(seat.channel).toBe(channel);
    }
    // The server may not have noticed the drop yet.
    expect(await join({ rejoin: true })).toMatchObject({ channel, code });
    expect(await countsOf(gate)).toEqual([2]);
    expect(await ask(gate, { rejoin: true, token: (await guest(gate)).token })).toMatchObject({ reason: 'ticket' });
    expect(await ask(gate, { rejoin: true })).toMatchObject({ reason: 'auth' });
  },
);

test("a room does not close between its only player's old login and new one", async () => {
  const gate = await start();
  const { token } = await guest(gate);
  const { channel } = await JOINS.tcp(gate, { room: 'arena', token });
  for (let i = 0; i < 5; i++) expect((await JOINS.tcp(gate, { channel, token })).channel).toBe(channel);
  expect(await roomsOf(gate)).toMatchObject([{ id: channel, connections: 1 }]);
});

test('the right to come back ends with the resume time, and with a kick', async () => {
  const gate = await start({ limits: { resume_seconds: 0.1 } });
  const { token } = await guest(gate);
  const { channel, code } = await JOINS.tcp(gate, { room: 'arena', private: true });
  const reasons = async () => [
    (await ask(gate, { rejoin: true, token })).reason,
    (await ask(gate, { channel, token })).reason,
  ];

  (await JOINS.tcp(gate, { room: 'arena', code, token, resumable: true })).drop();
  await expect.poll(() => countsOf(gate)).toEqual([1]);
  expect(await reasons()).toEqual(['ticket', 'rule']);

  await JOINS.tcp(gate, { room: 'arena', code, token, resumable: true });
  gate.use(Game).channels.get(channel).sessions.get(2).close();
  expect(await reasons()).toEqual(['ticket', 'rule']);
});

test('a player whose seat was not kept can still come back to a free one', async () => {
  const gate = await start();
  const { token } = await guest(gate);
  const { channel, code } = await JOINS.tcp(gate, { room: 'arena', private: true });
  (await JOINS.tcp(gate, { room: 'arena', code, token })).drop();
  await expect.poll(() => countsOf(gate)).toEqual([1]);
  await gate.use(Rooms).lock(channel);

  // This time the relaunched game logs in to its lobby first.
  (await JOINS.tcp(gate, { rejoin: true, token, resumable: true })).drop();
  await expect.poll(() => isHeld(gate)).toBe(true);
  await JOINS.tcp(gate, { channel: 'one', token });
  expect(await JOINS.tcp(gate, { rejoin: true, token })).toMatchObject({ channel });
});
