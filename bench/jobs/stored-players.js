// Whether anything that users wait for grows with the number of stored players.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedStore } from '../../dist/src/store/embedded/embedded-store.js';
import { PLAYER_META_TABLE, PLAYERS_TABLE } from '../../dist/src/store/index.js';
import { sql } from '../../test/support/postgres.ts';
import { withPostgres } from '../load/databases.js';
import { byTicket, callFraming } from '../load/players.js';
import { ADMIN_TOKEN, using } from '../load/processes.js';
import { realmgate, WITH_GAME } from '../load/servers.js';
import { AUTH, tokenOf } from '../load/tokens.js';
import { inParallel, timed } from '../load/workloads.js';

const STORED = [2000, 1_000_000];
/** Half of them log in to warm up. */
const ONLINE = 2000;
/** The call `Save` of ../game.js, with the id 1. */
const SAVE = Buffer.of(2, 2, 0, 1, 0, 0, 0);

/** The documents of a named player, by table. They go straight to the store, which is much quicker than creating each. */
const documentsOf = (n) => ({
  [PLAYERS_TABLE]: {
    id: `player-${n}`,
    name: `Hero ${n}`,
    holder: null,
    epoch: 1,
    stamp: 'first',
    saved_at: '2026-01-01T00:00:00.000Z',
    features: { hero: { version: 1, day: '2026-01-01', data: { level: 7, logins: 1, items: [{ id: 1, count: 1 }] } } },
  },
  [PLAYER_META_TABLE]: { id: `name/hero ${n}`, player: `player-${n}` },
});

async function fillEmbedded({ data }, count) {
  const store = await EmbeddedStore.open(data);
  const writesOf = (n) => Object.entries(documentsOf(n)).map(([table, doc]) => ({ table, doc }));
  await inParallel(count / 500, 10, (batch) =>
    store.commit(Array.from({ length: 500 }, (_, n) => writesOf(batch * 500 + n)).flat()),
  );
  await store.close();
}

const fillPostgres = ({ store }, count) =>
  Promise.all(
    Object.entries(documentsOf('#')).map(([table, doc]) => {
      const rows = `select replace($1, '#', n::text), replace($2, '#', n::text)::jsonb from generate_series(0, $3) n`;
      return sql(store, `insert into ${table} ${rows}`, [doc.id, JSON.stringify(doc), count - 1]);
    }),
  );

/** Each is timed through what a client or an operator calls, on players from all over the table. */
async function workloads({ pid, port }, count) {
  const numberOf = (i) => (i * 7919) % count;
  const tokens = await inParallel(ONLINE, 50, (i) => tokenOf(numberOf(i)));
  const [seated, onSaved] = [[], []];
  async function logIn(i) {
    const seat = byTicket({ framing: callFraming, request: () => ({ token: tokens[i] }) });
    seated[i] = await seat(port, 0, () => onSaved[i]());
  }
  const save = (i) => new Promise((resolve) => ((onSaved[i] = resolve), seated[i].socket.write(seated[i].wrap(SAVE))));
  async function search(i) {
    const url = `http://127.0.0.1:${port}/admin/stored/players?limit=10&search=Hero ${1 + (i % 99)}`;
    const found = await (await fetch(url, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).json();
    if (found.length !== 10) throw new Error(`A search gave ${JSON.stringify(found)}`);
  }
  const figures = {};
  for (const [name, task, each, width] of [
    ['logins', logIn, ONLINE / 2, 50],
    ['saves', save, ONLINE / 2, 50],
    ['searches', search, 200, 1],
  ]) {
    await inParallel(each, width, task);
    const { cpu, seconds } = await timed(pid, () => inParallel(each, width, (i) => task(each + i)));
    Object.assign(figures, { [`${name} per CPU-second`]: each / cpu, [`${name} a second`]: each / seconds });
  }
  for (const { socket } of seated) socket.destroy();
  return figures;
}

/** The CPU time is Realmgate's alone. */
function measure(job, newStore, fill) {
  return inParallel(STORED.length, 1, async (i) => {
    const [count, store] = [STORED[i], newStore()];
    const start = () => realmgate({ ...WITH_GAME, auth: AUTH, ...store })(1);
    // The first start makes the tables.
    await (await start()).stop('SIGTERM');
    await fill(store, count);
    const row = async (server) => ({
      job,
      players: count,
      'start, ms': server.startMs,
      ...(await workloads(server, count)),
    });
    return using(start(), row);
  });
}

export async function storedPlayers() {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const embedded = await measure(
    'Embedded',
    () => ({ data: mkdtempSync(join(folder, 'data-')) }),
    fillEmbedded,
  ).finally(() => rmSync(folder, { recursive: true }));
  const onPostgres = withPostgres((database) => measure('PostgreSQL', () => ({ store: database.url() }), fillPostgres));
  return [...embedded, ...(await onPostgres())];
}
