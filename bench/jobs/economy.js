// Trades, rankings and large players. The workloads run inside the measured server, in ../economy.js.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedStore } from '../../dist/src/store/embedded/embedded-store.js';
import { SCORES_TABLE } from '../../dist/src/store/index.js';
import { postgres, startPostgres } from '../../test/support/postgres.ts';
import { withDatabase } from '../load/databases.js';
import { byTicket } from '../load/players.js';
import { channelsOf, cpuSeconds, startPeer, startRealmgate, using } from '../load/processes.js';
import { rateRow } from '../load/rows.js';
import { mediansOf } from '../load/servers.js';
import { AUTH, tokensFor } from '../load/tokens.js';
import { post } from '../load/transports.js';
import { inParallel, percentile, timed } from '../load/workloads.js';
import { PLAYERS } from '../peers/trade.js';

const plugins = [join(import.meta.dirname, '../economy.js')];
const startEconomy = (config) => startRealmgate({ plugins, auth: AUTH, channels: channelsOf(1), ...config });

async function work({ port }, path, body) {
  const answer = await post(port, path, body);
  if (answer.code) throw new Error(`${path}: ${answer.message}`);
  return answer;
}

async function logIn({ port }, count) {
  const tokens = await tokensFor(count);
  const seat = byTicket({ request: (joins) => ({ token: tokens[joins - 1] }) });
  await inParallel(count, 20, () => seat(port, 0, () => {}));
}

export async function trades() {
  if (!postgres) return [{ job: 'Skipped: PostgreSQL is not installed' }];
  const database = await startPostgres({ fsync: 'on' });
  const [ours, peer] = [await startEconomy(), await startPeer('postgres', database.url())];
  await logIn(ours, PLAYERS);
  const theirPids = () => [peer.pid, ...database.pids()];
  // Each count is a few seconds' work.
  const sides = [
    { server: ours, path: '/trade', count: 12_000, pids: () => [ours.pid] },
    { server: peer, path: '/documents', count: 3000, pids: theirPids },
    { server: peer, path: '/rows', count: 4000, pids: theirPids },
  ];
  async function measure({ server, path, count, pids }) {
    const cpu = () => pids().reduce((sum, pid) => sum + cpuSeconds(pid), 0);
    const [before, start] = [cpu(), performance.now()];
    await work(server, path, { count, lanes: 50 });
    return { perCpuSecond: count / (cpu() - before), perSecond: (1000 * count) / (performance.now() - start) };
  }
  for (const side of sides) await measure(side);
  const [own, documents, rows] = await mediansOf(3, 'perCpuSecond', sides, measure);
  await Promise.all([ours.stop(), peer.stop()]);
  await database.stop();
  return Object.entries({ 'a jsonb bag': documents, 'a row for each item': rows }).map(([layout, theirs]) =>
    rateRow('Trades per CPU-second', own, `PostgreSQL, ${layout}`, theirs, 2),
  );
}

/** 500 online players change one record at once, so each commit waits for the one before. */
export async function hotRecord() {
  const count = 500;
  const database = postgres && (await startPostgres({ fsync: 'on' }));
  const rows = [];
  for (const [job, store] of [['Embedded'], ...(database ? [['PostgreSQL', database.url()]] : [])]) {
    await using(startEconomy({ store }), async (server) => {
      await logIn(server, count);
      await work(server, '/deposit', { count });
      let failed;
      const deposit = async () => ({ failed } = await work(server, '/deposit', { count }));
      const { cpu, seconds } = await timed(server.pid, deposit);
      rows.push({ job, 'per CPU-second': count / cpu, 'a second': count / seconds, failed });
    });
  }
  await database?.stop();
  return rows;
}

/** Writes a ranking's documents straight to the store, which is much quicker than setting each. */
async function storeScores(data, count) {
  const store = await EmbeddedStore.open(data);
  const docOf = (n) => ({ id: `arena/all/player-${n}`, score: Math.floor(Math.random() * count), sequence: n });
  for (let n = 0; n < count;)
    await store.commit(Array.from({ length: 1000 }, () => ({ table: SCORES_TABLE, doc: docOf(n++) })));
  await store.close();
}

/** Without the store's file, which is mapped into memory. */
const ownMiB = (pid) => /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

export async function rankings() {
  const data = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const rows = [];
  async function measure(server, job, load) {
    let stall;
    const { cpu, seconds } = await timed(server.pid, async () => ({ stall } = await work(server, '/rankings', load)));
    const memory = ownMiB(server.pid);
    rows.push({
      job,
      'ms of CPU each': (1000 * cpu) / load.count,
      'a second': load.count / seconds,
      'longest stall, ms': stall,
      MiB: memory,
    });
  }
  await storeScores(data, 1_000_000);
  await using(startEconomy({ data }), async (server) => {
    await measure(server, 'The first call after a start', { call: 'rank', count: 1, lanes: 1 });
    await measure(server, 'A rank', { call: 'rank', count: 20_000, lanes: 1 });
    await measure(server, 'The top 100', { call: 'top', count: 10_000, lanes: 1 });
    await measure(server, 'Adding to a score, 50 at a time', { call: 'add', count: 20_000, lanes: 50 });
    await measure(server, 'A new score, 200 at a time', { call: 'set', count: 40_000, lanes: 200 });
  });
  rmSync(data, { recursive: true });
  return rows;
}

/** Two services that differ only in the size of ten players. They take turns, so a slow minute falls on both alike. */
export const largePlayers = withDatabase(async (database) => {
  const load = { owners: 10, others: 20, count: 100 };
  const services = [];
  for (const job of ['A save beside ten small players', 'A save beside ten players of 1 MB']) {
    const server = await startEconomy({ store: database.url() });
    await logIn(server, load.owners + load.others);
    services.push({ job, server, times: [] });
  }
  await work(services[1].server, '/hoard', load);
  for (let round = 0; round < 4; round++)
    for (const { server, times } of services) times.push(...(await work(server, '/saves', load)).times);
  await Promise.all(services.map(({ server }) => server.stop()));
  return services.map(({ job, times }) => ({
    job,
    'median ms': percentile(times, 0.5),
    'p90 ms': percentile(times, 0.9),
    'p99 ms': percentile(times, 0.99),
  }));
});
