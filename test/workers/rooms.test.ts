import { expect, test } from 'vitest';
import { arena } from '../rooms/support.js';
import { frame, redeem, textOf } from '../support/clients.js';
import { own, TRANSPORTS } from './support.js';

test('the rooms of all workers are filled in one order, and reached by one port', async () => {
  const server = await own({ rooms: [arena()], channels: [], plugins: [] }).start();
  const ask = async (request) =>
    server.ticket({ channel: undefined, room: 'arena', token: (await server.guest()).token, ...request });
  const seats = await Promise.all(Array.from({ length: 24 }, () => ask()));
  const rooms = await server.http('GET', '/admin/open-rooms');
  expect(rooms.map(({ connections }) => connections)).toEqual(Array(6).fill(4));
  expect(new Set(rooms.map(({ process }) => process)).size).toBe(2);
  expect(new Set(seats.map(({ port }) => port)).size).toBe(1);

  // Connections reach the workers in turn, so some of each room's arrive at the other one.
  const players = [];
  for (const seat of seats) players.push(Object.assign(await redeem(seat), { room: seat.channel }));
  for (const { id } of rooms) {
    const [first, ...others] = players.filter(({ room }) => room === id);
    first.send(frame(id));
    for (const other of others) expect(textOf(await other.frames.next())).toBe(id);
  }
  expect((await redeem(seats[0])).answer).toBe('NO ticket');

  const { code, channel } = await ask({ private: true });
  for (const transport of TRANSPORTS) {
    const { token } = await server.join({ room: 'arena', code }, { transport });
    expect((await server.join({ rejoin: true }, { transport, token })).seat).toMatchObject({ channel, code });
  }
});
