import { randomBytes } from 'node:crypto';
import { r, type RDatum } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { pause } from '../retry.js';
import type { ClusterConnection, Query } from './cluster-connection.js';

const CLAIM = 'realmgate_claim_';
/** Making tables takes seconds on a slow disk. */
const DEADLINE_MS = 30_000;

const failsWith = (error: unknown, ...codes: string[]) => error instanceof RealmgateError && codes.includes(error.code);

/**
 * Makes the database and its missing tables.
 *
 * Two concurrent `tableCreate`s make two tables of one name, and an empty server has no row to lock. So a process first
 * makes a claim, an empty table with a name of its own, and goes on only if it then sees no other. Of several claims,
 * all but the lowest are withdrawn. Only claims are ever dropped. A table is listed before it can be used, so everyone
 * waits until the last claim is gone.
 */
export async function createTables(
  cluster: ClusterConnection,
  database: string,
  tables: string[],
  abandonedAfter: number,
): Promise<void> {
  const db = r.db(database);
  const mine = CLAIM + randomBytes(8).toString('hex');
  const firstSeen = new Map<string, number>();
  /** Another process may have got there first, or the database may have a twin. The next listing shows either. */
  const attempt = (query: Query<unknown>) =>
    cluster.run(query, DEADLINE_MS).catch((error: unknown) => {
      if (!failsWith(error, 'conflict', 'schema')) throw error;
    });

  async function outwait(rivals: string[]): Promise<void> {
    for (const rival of rivals) {
      const since = firstSeen.get(rival) ?? performance.now();
      firstSeen.set(rival, since);
      if (performance.now() - since > abandonedAfter) await attempt(db.tableDrop(rival));
    }
    await pause(cluster.closed);
  }

  async function create(names: string[]): Promise<void> {
    const results = await Promise.allSettled(names.map((name) => attempt(db.tableCreate(name))));
    const failure = results.find((result) => result.status === 'rejected');
    if (!failure) return;
    await attempt(db.tableDrop(mine)).catch(() => undefined);
    throw failure.reason;
  }

  for (;;) {
    const existing = await listTables(cluster, database);
    const missing = tables.filter((table) => !existing.includes(table));
    const rivals = existing.filter((table) => table.startsWith(CLAIM) && table !== mine);
    const claimed = existing.includes(mine);
    if (claimed && (!missing.length || rivals.some((rival) => rival < mine))) await attempt(db.tableDrop(mine));
    else if (rivals.length) await outwait(rivals);
    else if (missing.length) await create(claimed ? missing : [mine]);
    else return;
  }
}

async function listTables(cluster: ClusterConnection, database: string): Promise<string[]> {
  for (;;) {
    try {
      return await cluster.run(r.db(database).tableList());
    } catch (error) {
      if (failsWith(error, 'schema')) await createDatabase(cluster, database);
      else if (!failsWith(error, 'conflict') || !(await cluster.run(dropDuplicates(database), DEADLINE_MS)))
        throw error;
      // Time for the rest of a cluster to hear of it.
      await pause(cluster.closed);
    }
  }
}

async function createDatabase(cluster: ClusterConnection, database: string): Promise<void> {
  await cluster.run(r.dbCreate(database), DEADLINE_MS).catch((error: unknown) => {
    if (!failsWith(error, 'conflict')) throw error;
  });
}

/** Two servers of a cluster can each make the database. Keeps one, if they hold only claims, and says whether one is left. */
function dropDuplicates(database: string) {
  const system = r.db('rethinkdb');
  const used = system
    .table('table_config')
    .filter({ db: database })
    .contains((table: RDatum) => table('name').match(`^${CLAIM}`).not());
  const twins = system.table('db_config').filter({ name: database }).orderBy('id').skip(1);
  return r.branch(
    used,
    twins.isEmpty(),
    twins.delete().do(() => true),
  );
}
