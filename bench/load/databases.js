import { postgres, startPostgres } from '../../test/support/postgres.ts';
import { rethinkdb, startRethinkDb } from '../../test/support/rethinkdb.ts';

/** A job that is given a RethinkDB server. */
export const withDatabase = (job) => async () => {
  if (!rethinkdb) return [{ job: 'Skipped: there is no rethinkdb on the PATH' }];
  const database = await startRethinkDb();
  return job(database).finally(() => database.stop());
};

/** A job that is given a PostgreSQL server which syncs to disk. */
export const withPostgres = (job) => async () => {
  if (!postgres) return [{ job: 'Skipped: PostgreSQL is not installed' }];
  const database = await startPostgres({ fsync: 'on' });
  return job(database).finally(() => database.stop());
};
