import { Admission } from '../admission/index.js';
import { Directory, Processes } from '../directory/index.js';
import { AddressLimits, addressMatcher, followCertificate, RefusedSockets, Pacer } from '../net/index.js';
import { Operations, throttledLog, Stop, type Context, type Module, type Plugin } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Calls } from './calls.js';
import { Channels } from './channels.js';
import type { GameDeps } from './deps.js';
import { Game } from './game.js';
import { ChannelHandOver, HandOver } from './hand-over.js';
import { Handlers } from './handlers.js';
import { KnownPackets } from './known-packets.js';
import { gameMeters } from './meters.js';
import { handleOperations } from './operations.js';
import type { RunnerDeps } from './channel-runner.js';
import { RoomChannels, roomChannelsOf } from './room-channels.js';
import { gameFor, type States } from './service.js';
import type { GameConfig } from './settings.js';
import type { PortDeps } from './tcp/port.js';
import { handleTraces } from './traces.js';

function createDeps(config: GameConfig, { use, log }: Context): RunnerDeps {
  const { limits } = config;
  const [directory, admission, { self }] = [use(Directory), use(Admission), use(Processes)];
  const addressLimits = use(AddressLimits);
  const warn = throttledLog(log);
  let sessionsSoFar = 0;
  const game: GameDeps = {
    limits,
    log,
    warn,
    handlers: new Handlers(warn),
    calls: new Calls(limits.calls_in_flight, warn),
    packets: new KnownPackets(),
    pacer: new Pacer(),
    traffic: { framesIn: 0, bytesIn: 0, bytesOut: 0 },
    queued: { frames: 0 },
    sessions: new Map(),
    addressBytes: addressLimits.rate(
      'address_bytes_per_second',
      limits.address_bytes_per_second,
      limits.address_bytes_per_second / 4,
    ),
    kindsWarnedOfRelay: new Set(),
    nextKey: () => `${self}-${++sessionsSoFar}`,
    directory,
    admission,
  };
  const ports: PortDeps = {
    limits,
    warn,
    isExempt: addressMatcher(limits.exempt),
    isProxy: addressMatcher(config.trust_proxy),
    unseated: addressLimits.quota('connections_per_address', limits.connections_per_address),
    connectionRate: addressLimits.requestRate(),
    refused: new RefusedSockets(),
    admission,
  };
  return { config, game, ports, directory, admission };
}

export function gamePlugin(config: GameConfig): Plugin {
  const module: Module = (context) => {
    const states: States = new WeakMap();
    let channels: Channels | undefined;
    let handOver: ChannelHandOver | undefined;
    const getHandOver = () => (handOver ??= new ChannelHandOver(getChannels(), context.use(Processes).self));
    const getChannels = () => (channels ??= new Channels(createDeps(config, context)));

    return {
      awake() {
        context.provide(Game, (scope) => gameFor(scope, getChannels(), states));
        context.provide(HandOver, getHandOver);
        context.provide(RoomChannels, () => roomChannelsOf(getChannels(), context));
      },
      async init() {
        const { runners, deps } = getChannels();
        const { game, ports, directory } = deps;
        handleOperations(context.use(Operations), game, runners);
        handleTraces(context, game);
        for (const meter of gameMeters(game, runners)) context.use(Meters).add(meter);
        context.use(Game).onJoin((session) => runners.get(session.channel.id)?.applyDrains(session));
        directory.onChange((change, ids) => {
          if (change === 'rows') for (const id of ids ?? runners.keys()) runners.get(id)?.refresh();
        });
        context.every((config.limits.dead_peer_seconds * 1000) / 3, () => getChannels().sweep());
        if (config.tls) await followCertificate(config.tls, context, (pem) => (ports.secureContext = pem.context));
      },
      // By now every plugin has added its protocols and handlers.
      readyExecute: () => Promise.all(config.channels.map((channel) => getHandOver().open(channel))),
      // Sessions end while the other plugins are still there to hear it.
      beforeShut: () => channels && context.use(Stop).waitFor('work', channels.stop()),
    };
  };
  return { name: 'game', modules: [module] };
}
