import { rethinkdb, startRethinkDb } from '../../test/support/rethinkdb.ts';

/** A job that is given a RethinkDB server. */
export const withDatabase = (job) => async () => {
  if (!rethinkdb) return [{ job: 'Skipped: there is no rethinkdb on the PATH' }];
  const database = await startRethinkDb();
  return job(database).finally(() => database.stop());
};
