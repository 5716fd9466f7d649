import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { openStore } from '../../src/store/drivers.ts';
import { Outages } from './outages.ts';
import { Server } from './server.ts';

const RPG = join(import.meta.dirname, '../../examples/rpg');
const rpg = parse(readFileSync(join(RPG, 'realmgate.yaml'), 'utf8'));

/** The RPG on two gateways and two games with a database, or else on two workers, and what has been seen of them. */
export class World {
  channels = rpg.channels.map(({ id }) => id).sort();
  patienceSeconds = 90;
  failures = [];
  tally = new Map();
  outages = new Outages();
  /** The ids of the rooms that players have been in. */
  rooms = new Set();
  /** The channels that have acknowledged a save since this was last cleared. */
  served = new Set();
  /** Players who have a seat keep it, and the others stay away. */
  isStill = false;
  isOver = false;
  /** The pid of a worker that is not to be killed. */
  spared;

  constructor(database, folder, seats) {
    Object.assign(this, { database, seats });
    const store = (this.store = database?.url('soak'));
    const common = {
      store,
      auth: { accounts: { hash_cost: 1 } },
      config_path: join(RPG, rpg.config_path),
      plugins: [...rpg.plugins.map((plugin) => join(RPG, plugin)), join(import.meta.dirname, 'fixtures/audit.js')],
    };
    const server = (name, config) => new Server(name, folder, { ...common, ...config }, this.fail);
    const changes = { ip: '127.0.0.1', port: 0, relay: true, max_connections: seats };
    const channel = (id) => ({ ...rpg.channels.find((one) => one.id === id), ...changes });
    const rooms = rpg.rooms.map((kind) => ({ ...kind, relay: true, empty_seconds: 1 }));
    this.games = database
      ? this.channels.map((id) => server(`game-${id}`, { channels: [channel(id)], rooms }))
      : [server('parent', { channels: this.channels.map(channel), rooms, workers: 2 })];
    this.gateways = database ? this.channels.map((id) => server(`gateway-${id}`, { channels: [] })) : this.games;
    this.servers = [...new Set([...this.gateways, ...this.games])];
  }

  count = (what) => this.tally.set(what, (this.tally.get(what) ?? 0) + 1);

  /** A session has the lowest number that was free, so none is above the number of seats. */
  checkSeat({ session, channel }) {
    const seats = rpg.rooms.find(({ kind }) => kind === placeOf(channel))?.max_connections ?? this.seats;
    if (session > seats) this.fail(`Overbooked: session ${session} in ${channel}, which has ${seats} seats`);
  }

  /** Takes the heroes that one client sees. */
  checkView(heroes) {
    const names = heroes.map(({ name }) => name);
    if (new Set(names).size < names.length) this.fail(`Seated twice: one of ${names}`);
  }

  /** The rows of the processes that end with a server: itself, or its workers. */
  async processesOf(victim) {
    if (victim === this.database) return [];
    const processes = await victim.call('/admin/processes');
    return processes.filter(({ self, reachable }) => (this.database ? self : reachable));
  }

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
      if (seconds > this.patienceSeconds) throw new Error(`${what}: ${error.message}`);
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
        assert.deepEqual(
          Object.keys(listed).sort(),
          this.channels,
          `${server.name} lists only [${Object.keys(listed)}]`,
        );
        if (Math.max(...Object.values(listed)) > this.seats) this.fail(`Overbooked: ${JSON.stringify(listed)}`);
      }
      for (const id of this.channels) assert(this.served.has(id), `${id} acknowledges no save`);
    });
  }

  /** Every list, the sessions and the database agree with where the players know themselves to be. No room is left. */
  agreement(players) {
    return this.eventually('The counts are wrong', async () => {
      const seated = players.flatMap(({ id, client }) => (client?.seat ? { id, channel: client.seat.channel } : []));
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

/** A channel's id, or a room's kind. */
export const placeOf = (channel) => channel?.split('.')[0];

const countsIn = (channels) => Object.fromEntries(channels.map(({ id, connections }) => [id, connections]));
