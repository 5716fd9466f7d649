// Jobs with no peer, on other inputs than those above. They look for a slow corner.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'realmgate/client';
import { definePacket, t } from 'realmgate/packets';
import { COMPILE_CACHE } from '../../src/cli/compile-cache.ts';
import { bySocketIo, byTicket, darkrift, feather } from '../load/players.js';
import { ADMIN_TOKEN, using } from '../load/processes.js';
import { measure, medianOf, mediansOf, realmgate, SERVERS, WITH_GAME } from '../load/servers.js';
import { AUTH, tokensFor } from '../load/tokens.js';
import { inParallel, relay, rush, timed } from '../load/workloads.js';

const { tcp, colyseus } = SERVERS;

async function load(job, server, options) {
  const { players, p99, cpu, held } = await measure(server, relay, options);
  const { size, bytes = 32, hertz = 20 } = options;
  const frames = players * hertz * (size - 1);
  return {
    job,
    players,
    'frames out a second': frames,
    'MB a second': (frames * bytes) / 1e6,
    'p99, ms': p99,
    'share of a core': cpu,
    held: held ? 'yes' : 'NO',
  };
}

async function each(inputs, run) {
  return inParallel(inputs.length, 1, (i) => run(inputs[i]));
}

export const payloads = () =>
  each(
    [
      [8, 100],
      [256, 100],
      [2048, 25],
      [16_384, 10],
    ],
    ([bytes, rooms]) => load(`${bytes} bytes, rooms of 8`, tcp, { bytes, rooms, size: 8 }),
  );

export const rooms = () =>
  each(
    [
      [2, 500],
      [20, 50],
      [200, 2],
      [1000, 1, 2],
    ],
    ([size, rooms, hertz]) =>
      load(`Rooms of ${size}${hertz ? `, ${hertz} a second` : ''}`, tcp, { size, rooms, hertz }),
  );

export function paths() {
  const toServer = darkrift({ tag: 1, subject: 1 });
  const servers = {
    Relay: tcp,
    'Relay, resumable': { ...tcp, join: byTicket({ request: () => ({ resumable: true }) }) },
    'A handler that broadcasts': { start: realmgate(WITH_GAME), join: byTicket({ framing: toServer }) },
    'The same on Feather': {
      start: realmgate(WITH_GAME, { protocol: 'feather' }),
      join: byTicket({ framing: feather }),
    },
    'The same over Socket.IO': { start: realmgate(WITH_GAME), join: bySocketIo({ framing: toServer }) },
  };
  return each(Object.entries(servers), ([job, server]) => load(job, server, { rooms: 16, size: 50 }));
}

export async function logins() {
  const tokens = await tokensFor(6000);
  const address = (i) => `127.1.${(i >> 8) & 255}.${i & 255}`;
  const servers = {
    'Guests, 1,000 channels': [tcp, 1000],
    'Guests from 6,000 addresses, none exempt': [
      { start: realmgate({ limits: { exempt: [] } }), join: byTicket({ address }) },
      20,
    ],
    'A JWT and stored data': [
      {
        start: realmgate({ ...WITH_GAME, auth: AUTH }),
        join: byTicket({ request: (i) => ({ token: tokens[i % tokens.length] }) }),
      },
      20,
    ],
  };
  return each(Object.entries(servers), async ([job, [server, rooms]]) => {
    const { perCpuSecond, perSecond, kibPerPlayer } = await medianOf(3, 'perCpuSecond', () =>
      measure(server, rush, { rooms }),
    );
    return { job, 'joins per CPU-second': perCpuSecond, 'a second': perSecond, 'KiB a player': kibPerPlayer };
  });
}

/** A clean stop leaves compiled code for the next start. The first start after an install has none. */
export const startup = () =>
  each([1, 100, 1000], async (channels) => {
    async function timeOf({ start, isFirst }) {
      if (isFirst) rmSync(COMPILE_CACHE, { recursive: true, force: true });
      const server = await start(channels);
      await server.stop('SIGTERM');
      return server;
    }
    const [first, later, theirs] = await mediansOf(3, 'startMs', [{ ...tcp, isFirst: true }, tcp, colyseus], timeOf);
    const job = `Start with channels: ${channels}`;
    return { job, 'first, ms': first.startMs, 'later, ms': later.startMs, 'Colyseus, ms': theirs.startMs };
  });

export const adminLists = () =>
  each(
    [
      [100, 1500],
      [1000, 15_000],
    ],
    ([rooms, sessions]) =>
      using(tcp.start(rooms), async ({ pid, port }) => {
        const players = await inParallel(sessions, 50, (i) => tcp.join(port, i % rooms, () => {}));
        await sleep(1000);
        const row = { job: `${rooms} channels, ${sessions} sessions` };
        for (const path of ['/admin/channels', '/admin/sessions', '/admin/sessions?limit=100', '/metrics']) {
          const get = async () =>
            (
              await fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })
            ).arrayBuffer();
          row[`${path}, ms`] = (await medianOf(9, 'seconds', () => timed(pid, get))).seconds * 1000;
        }
        for (const { socket } of players) socket.destroy();
        return row;
      }),
  );

export const clients = () =>
  each(['tcp', 'socket.io'], (transport) =>
    using(
      realmgate({ ...WITH_GAME, limits: { frames_per_second: 1e7, bytes_per_second: 1e9 } })(1),
      async ({ pid, port }) => {
        const fields = { id: t.u32, x: t.f32, y: t.f32 };
        const [Move, Moved] = [1, 2].map((subject) =>
          definePacket({ name: `Move ${subject}`, tag: 2, subject, fields }),
        );
        const client = new Client(`http://127.0.0.1:${port}`, { transport, version: '1.0.0' });
        await client.join({ channel: 'c0' });
        let answered;
        client.on(Moved, ({ id }) => id === 0 && answered());
        const exchange = (batch) =>
          new Promise((resolve) => {
            answered = resolve;
            while (batch-- > 0) client.send(Move, { id: batch, x: 1, y: 2 });
          });
        const row = { job: `The client library over ${transport}` };
        await inParallel(10_000, 1, () => exchange(1));
        for (const [batch, rounds] of [
          [1, 10_000],
          [100, 3000],
        ]) {
          const { own, seconds } = await timed(pid, () => inParallel(rounds, 1, () => exchange(batch)));
          row[`exchanges per CPU-second, ${batch} at a time`] = (batch * rounds) / own;
          row[`a second, ${batch} at a time`] = (batch * rounds) / seconds;
        }
        await client.close();
        return row;
      },
    ),
  );
