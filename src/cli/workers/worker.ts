// The program of a worker: an ordinary Realmgate, whose store, public ports, console and log are its parent's.
import { Socket } from 'node:net';
import { inspect } from 'node:util';
import { createRealmgate, type Realmgate } from '../../app/index.js';
import { Bridges } from '../../cluster/index.js';
import { HandOver, type HandedChannel } from '../../game/index.js';
import { manifest } from '../../package/index.js';
import { Health, type Module } from '../../plugins/index.js';
import { ServedStore } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { banner, channelsOf } from '../banner.js';
import { enterDevMode } from '../dev-mode.js';
import { loggerTo } from '../logger.js';
import { commandNames, runCommand } from '../one-process.js';
import { onStopRequest } from '../stop-requests.js';
import { Terminal } from '../terminal.js';
import { catchUncaught } from '../uncaught.js';
import { Ipc } from './ipc.js';
import { STORE_FD, type ParentCalls, type WorkerCalls } from './messages.js';
import { Siblings } from './siblings.js';

let askToStop = () => {};
const asked = new Promise<void>((resolve) => (askToStop = resolve));
const never = new AbortController().signal;
let isServing = false;

const parent = new Ipc<ParentCalls, WorkerCalls>(process, {
  connection: (port, handle) => siblings.onConnection(port, handle),
  socket: (socket, handle) => siblings.onSocket(socket, handle),
  siblings: (addresses) => void (siblings.addresses = addresses),
  usage: (entries) => siblings.onUsage(entries),
  serving: () => void (isServing = true),
  command: (line) => runCommand(gate, line),
  commandNames: () => commandNames(gate),
  banner: ({ channels, isTerminal }) => banner(gate, channels, isTerminal),
  handOver: async (ids) => (await Promise.all(gate.each(HandOver).map((game) => game.vacate(ids)))).flat(),
  async retire(seconds) {
    siblings.isRetiring = true;
    await Promise.all(gate.each(HandOver).map((game) => game.finish(seconds)));
    return gate.each(Bridges).some(({ clients }) => clients > 0);
  },
  stop: () => askToStop(),
});
onStopRequest(askToStop, never);
void parent.gone.then(askToStop);

const assignment = await parent.ask('assignment').catch(() => process.exit(1));
const siblings: Siblings = new Siblings(parent, assignment);
const { config, roles, role, id } = assignment.launch;
const log = loggerTo(config.log_level, new Terminal().print).child({ worker: assignment.number });
let handedOver: Promise<HandedChannel[]> | undefined;

/** The first module of each role. So a replacement gets its channels only once every plugin has had its `init`. */
const awaitChannels: Module = ({ use, has }) => ({
  init: () => use(Health).check(() => (isServing ? undefined : 'The workers are starting.')),
  async readyExecute() {
    const channels = await Promise.race([(handedOver ??= parent.ask('prepared')), asked]);
    if (channels && has(HandOver)) use(HandOver).expect(channels);
  },
});

const gate: Realmgate = createRealmgate(
  {
    ...config,
    workers: undefined,
    channels: config.channels.filter((channel) => assignment.channels.includes(channel.id)),
    // Its gateway answers to the names of every worker's channels.
    listen: { ...config.listen, names: [...config.listen.names, ...config.channels.flatMap(({ ip }) => ip ?? [])] },
  },
  {
    roles,
    role,
    id,
    logger: log,
    adminToken: assignment.adminToken,
    worker: {
      workers: siblings,
      store: assignment.isStoreServed ? await ServedStore.open(new Socket({ fd: STORE_FD })) : undefined,
      hasFolder: assignment.hasFolder,
      module: awaitChannels,
      woundDown: () => parent.ask('woundDown').catch(() => undefined),
    },
  },
);
gate.on('stopRequest', () => parent.tell('stop'));

async function start(): Promise<void> {
  if (assignment.version !== manifest.version) {
    const versions = `Realmgate ${manifest.version} is installed, and ${assignment.version} is running.`;
    throw new RealmgateError('conflict', `${versions} To upgrade Realmgate itself, stop it and start it.`);
  }
  await gate.start();
  await Promise.all(gate.each(HandOver).map((game) => game.prepareSeats()));
  if (assignment.dev) enterDevMode(gate, assignment.launch, assignment.dev, log);
  parent.tell('ready', channelsOf(gate));
}

async function reportFailure(error: unknown): Promise<void> {
  const isOwn = error instanceof RealmgateError;
  const cause = isOwn ? error.code === 'plugin' && !(error.cause instanceof RealmgateError) && error.cause : error;
  const code = isOwn ? error.code : 'plugin';
  await parent.ask('failed', { code, message: messageOf(error), cause: cause ? inspect(cause) : undefined });
}

try {
  const ended = Promise.race([asked, catchUncaught(gate, log, never)]);
  await Promise.race([ended, start().then(() => ended)]).finally(() => gate.stop());
} catch (error) {
  await reportFailure(error).catch(() => undefined);
  process.exit(1);
}
// A plugin may have left a timer of its own running.
process.exit(0);
