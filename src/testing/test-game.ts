import { pino } from 'pino';
import {
  createRealmgate,
  isPortOfFile,
  type Realmgate,
  type RealmgateConfig,
  type RealmgateOptions,
} from '../app/index.js';
import type { ClientOptions } from '../client/index.js';
import { MatchRouting } from '../matchmaker/index.js';
import { Ticks } from '../plugins/index.js';
import { RoomRouting } from '../rooms/index.js';
import { RealmgateError, type JoinRequest } from '../wire/index.js';
import { TestClient } from './test-client.js';

export interface LogLine {
  [key: string]: unknown;
  level: number;
  msg?: string;
  plugin?: string;
  err?: { stack?: string };
}

/** A running server for a test, as `startGame` gives it. */
export interface TestGame {
  /** The server itself, for its `url`, its services and its `admin` calls. */
  readonly gate: Realmgate;
  /** Every line that the server has logged. */
  readonly logs: readonly LogLine[];
  /** A new client, seated in the first channel unless the request names another. */
  join: (request?: string | JoinRequest, options?: ClientOptions) => Promise<TestClient>;
  /** Resolves when the next tick has ended, and the seated clients have what it sent, such as changes to entities. */
  tick: () => Promise<void>;
  /** Runs a console command, and gives its output. */
  command: (line: string) => Promise<string>;
  /** Closes the clients and stops. */
  stop: () => Promise<void>;
}

interface Ports {
  port?: number;
  bind?: { port?: number };
}

const HOST = '127.0.0.1';
const ERROR_LEVEL = 50;

/**
 * Starts a Realmgate for a test: on this machine, with nothing stored, and by default with one channel. It takes the
 * configuration's keys. It uses free ports in place of those that are left out or that `readConfig()` gave. A `store`
 * counts only if it is an object.
 */
export async function startGame(config: RealmgateConfig = {}, options: RealmgateOptions = {}): Promise<TestGame> {
  const logs: LogLine[] = [];
  const logger = pino({}, { write: (line) => void logs.push(JSON.parse(line) as LogLine) });
  const given = config.channels?.length ? config.channels : [{ id: 'test', host: 'Test', port: 0, relay: true }];
  const own = (port = 0) => (isPortOfFile(config, port) ? 0 : port);
  const here = ({ port, bind }: Ports) => ({
    ip: HOST,
    port: own(port),
    bind: own(bind?.port) ? { port: bind?.port } : undefined,
    tls: false,
    proxy_protocol: false,
  });
  const channels = given.map((channel) => ({ ...channel, ...here(channel) }));
  const room_port = here(typeof config.room_port === 'object' ? config.room_port : { port: config.room_port });
  const store = typeof config.store === 'object' ? config.store : 'memory';
  const adminPort = own(config.listen?.admin?.port);
  const listen = { host: HOST, port: own(config.listen?.port), admin: adminPort ? { port: adminPort } : undefined };
  const gate = createRealmgate(
    { ...config, listen, store, channels, room_port, tls: undefined, cluster: undefined },
    { logger, ...options },
  );
  await gate.start();

  const clients: TestClient[] = [];
  let waitingForTick: (() => void)[] | undefined;
  const errors = () =>
    logs.flatMap(({ level, msg = '', err }) => (level >= ERROR_LEVEL ? `\n${msg}: ${err?.stack ?? ''}` : [])).join('');

  return {
    gate,
    logs,
    async join(request = {}, clientOptions) {
      const client = new TestClient(gate.url, { retrySeconds: 0, ...clientOptions }, errors);
      const fields = typeof request === 'string' ? { channel: request } : request;
      // In a game with no such kind, `room` is a field of the game's own.
      const asksForRoom = ({ room, rejoin }: JoinRequest) =>
        rejoin === true || (typeof room === 'string' && gate.use(RoomRouting).has(room));
      const asksForMatch = fields.match !== undefined && (await gate.use(MatchRouting).ownersOf()).length > 0;
      const isAimed =
        [fields.host_name, fields.host].some((one) => one !== undefined) || asksForRoom(fields) || asksForMatch;
      clients.push(client);
      const seat = await client.join(isAimed ? fields : { channel: channels[0]?.id, ...fields });
      if (seat.external) throw new RealmgateError('invalid', 'An external channel seats no client here.');
      return client;
    },
    async tick() {
      if (!waitingForTick) gate.use(Ticks).atEnd(() => waitingForTick?.splice(0).forEach((wake) => wake()));
      await new Promise<void>((resolve) => (waitingForTick ??= []).push(resolve));
      await Promise.allSettled(clients.flatMap((client) => (client.state === 'seated' ? client.flush() : [])));
    },
    command: async (line) => (await gate.admin.runCommand({ line })).output,
    async stop() {
      await Promise.allSettled(clients.map((client) => client.close()));
      await gate.stop();
    },
  };
}
