import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../src/store/drivers.ts';
import { Server } from './server.ts';

const PATIENCE_SECONDS = 90;

/** Two gateways and two games on a database, or else two workers on the embedded store, and what has been seen of them. */
export class World {
  channels = ['one', 'two'];
  failures = [];
  tally = new Map();
  /** The channels that have acknowledged a save since this was last cleared. */
  served = new Set();
  /** Players who have a seat keep it, and the others stay away. */
  isStill = false;
  isOver = false;

  constructor(database, folder, seats) {
    Object.assign(this, { database, seats });
    const store = (this.store = database?.url('soak'));
    const server = (name, config) => new Server(name, folder, { store, ...config }, this.fail);
    const channel = (id) => ({ id, host: 'Aurora', ip: '127.0.0.1', port: 0, relay: true, max_connections: seats });
    const rooms = [{ kind: 'arena', host: 'Aurora', relay: true, empty_seconds: 1 }];
    this.games = database
      ? this.channels.map((id) => server(`game-${id}`, { channels: [channel(id)], rooms }))
      : [server('workers', { channels: this.channels.map(channel), rooms, workers: 2 })];
    this.gateways = database ? this.channels.map((id) => server(`gateway-${id}`, { channels: [] })) : this.games;
    this.servers = [...new Set([...this.gateways, ...this.games])];
  }

  count = (what) => this.tally.set(what, (this.tally.get(what) ?? 0) + 1);

  /** The embedded store can be read only once its server has stopped. */
  async rows(table) {
    const store = await openStore(this.store, join(this.games[0].folder, 'data'), {});
    return store.list(table).finally(() => store.close());
  }

  fail = (message) => {
    this.failures.push(message);
    console.error(`FAILED at ${new Date().toISOString()}: ${message}`);
  };

  check(what, test) {
    try {
      test();
    } catch (error) {
      this.fail(`${what}: ${error.message}`);
    }
  }

  /** Tries a test until it passes, and gives the seconds that this took. */
  async eventually(what, test) {
    const start = performance.now();
    for (;;) {
      const error = await test().catch((caught) => caught);
      const seconds = (performance.now() - start) / 1000;
      if (!error) return seconds;
      if (seconds > PATIENCE_SECONDS) throw new Error(`${what}: ${error.message}`);
      await sleep(250);
    }
  }

  /** Every process is ready and lists both channels, and each of those saves again. */
  recovery() {
    this.served.clear();
    return this.eventually('Service did not return', async () => {
      for (const server of this.servers) {
        await server.call('/readyz');
        const listed = await this.#listOf(server);
        assert.deepEqual(Object.keys(listed), this.channels, `${server.name} lists only [${Object.keys(listed)}]`);
        if (Math.max(...Object.values(listed)) > this.seats) this.fail(`Overbooked: ${JSON.stringify(listed)}`);
      }
      for (const id of this.channels) assert(this.served.has(id), `${id} acknowledges no save`);
    });
  }

  /** Every list, the sessions and the database agree with where the players know themselves to be. No room is left. */
  agreement(shoppers) {
    return this.eventually('The counts are wrong', async () => {
      const seated = shoppers.flatMap(({ id, client }) => (client?.seat ? { id, channel: client.seat.channel } : []));
      const counts = Object.fromEntries(
        this.channels.map((id) => [id, seated.filter(({ channel }) => channel === id).length]),
      );
      const places = seated.map(({ id, channel }) => `${id} in ${channel}`).sort();
      for (const server of this.servers) {
        assert.deepEqual(await this.#listOf(server), counts);
        const sessions = await server.call('/admin/sessions');
        assert.deepEqual(sessions.map(({ identity, channel }) => `${identity} in ${channel}`).sort(), places);
        const processes = await server.call('/admin/processes');
        assert.equal(processes.filter(({ reachable }) => reachable).length, this.database ? this.servers.length : 2);
        assert.deepEqual(await server.call('/admin/open-rooms'), []);
      }
      if (this.database)
        assert.deepEqual(countsIn((await this.rows('servers')).filter(({ parent }) => parent)), counts);
    });
  }

  #listOf = async (server) => countsIn((await server.call('/lobby/servers')).Aurora ?? []);
}

const countsIn = (channels) => Object.fromEntries(channels.map(({ id, connections }) => [id, connections]));
