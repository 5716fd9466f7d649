// Vitest's global set-up. It keeps one server of each database for the whole run, and starts it when a test first asks.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { startPostgres } from './postgres.js';

export const STARTERS = {
  postgres: () => startPostgres({ max_connections: 400, autovacuum: 'off' }),
  served: async () => (await import('./served-store.js')).startServedStores(),
  rethinkdb: async () => (await import('./rethinkdb.js')).startRethinkDb(),
};

export default async function setUp({ provide }) {
  const servers = {};
  /** `GET /postgres` gives the `store` setting of an empty store there. */
  const desk = createServer(({ url }, response) => {
    const name = url.slice(1);
    (servers[name] ??= STARTERS[name]()).then(
      (server) => response.end(server.url()),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  provide('sharedServers', `http://127.0.0.1:${desk.address().port}`);
  return async () => {
    desk.close().closeAllConnections();
    await Promise.allSettled(Object.values(servers).map(async (server) => (await server).stop()));
  };
}
