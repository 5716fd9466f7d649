import { r, type Connection } from 'rethinkdb-ts';
import type { Query } from './cluster-connection.js';

/** When the server began the query, in milliseconds. */
const NOW = r.now().toEpochTime().mul(1000);
export const TOO_LATE = 'too late';

/** One server's clock, which need not agree with this machine's. */
export class ServerClock {
  /** What to add to `performance.now()`. It errs on the early side. */
  #offset = 0;

  /** The query that sets this clock. */
  readonly reading = {
    run: async (connection: Connection): Promise<void> => {
      const asked = performance.now();
      const time = await NOW.run(connection);
      // A slow answer says little, so the offset moves only as far as it must to fit.
      this.#offset = Math.min(Math.max(this.#offset, time - performance.now()), time - asked);
    },
  };

  /** The same query, which does nothing unless the server begins it before this moment of `performance.now()`. */
  before<Result>(moment: number, query: Query<Result>): Query<Result | typeof TOO_LATE> {
    return r.branch(NOW.lt(moment + this.#offset), query, TOO_LATE);
  }
}
