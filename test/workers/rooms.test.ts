import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { arena } from '../rooms/support.js';
import { frame, redeem, textOf } from '../support/clients.js';
import { reservePorts } from '../support/ports.js';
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

test('matches use one fixed port, keep seats for a relaunch, and go on after each worker has died in turn', async () => {
  const { ports, release } = await reservePorts();
  onTestFinished(release);
  const plugins = [join(import.meta.dirname, 'fixtures/duels.js')];
  const server = await own({ rooms: [arena()], room_port: ports[0], channels: [], plugins }).start();
  const ask = (transport) => server.join({ match: 'duel' }, { transport });
  const waiting = async () => (await server.http('GET', '/admin/match-modes'))[0]?.waiting;

  for (const pid of await server.pids()) {
    const joins = TRANSPORTS.map(ask);
    await expect.poll(waiting).toBe(3);
    process.kill(pid, 'SIGKILL');
    await expect
      .poll(() => server.pids().then((pids) => pids.filter((one) => one !== pid).length), { timeout: 30_000 })
      .toBe(2);
    const players = await Promise.all([...joins, ask('tcp')]);
    const { channel } = players[0].seat;
    expect(players.map(({ seat }) => seat.channel)).toEqual(Array(4).fill(channel));

    // Connections reach the workers in turn, so some of these arrive at the one that does not have the room.
    for (const { token } of players) {
      const answer = await server.ticket({ channel: undefined, rejoin: true, token });
      expect(answer).toMatchObject({ channel, port: ports[0] });
      expect((await redeem(answer)).answer).toMatch(/^OK /);
    }
  }
}, 60_000);
