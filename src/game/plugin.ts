import { Admission } from '../admission/index.js';
import { Directory, Processes } from '../directory/index.js';
import { AddressLimits, addressMatcher, followCertificate, Overflow, Pacer, Turnstile } from '../net/index.js';
import { Operations, throttledLog, Stop, type Context, type Module, type Plugin } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Channels } from './channels.js';
import type { Core } from './core.js';
import { Game } from './game.js';
import { Handlers } from './handlers.js';
import { KnownPackets } from './known-packets.js';
import { gameMeters } from './meters.js';
import { handleOperations } from './operations.js';
import type { Surroundings } from './running-channel.js';
import { gameFor, type States } from './service.js';
import type { GameConfig } from './settings.js';
import type { Network } from './tcp/port.js';
import { handleTraces } from './traces.js';

function surroundingsOf(config: GameConfig, { use, log }: Context): Surroundings {
  const { limits } = config;
  const [directory, admission, { self }] = [use(Directory), use(Admission), use(Processes)];
  const addressLimits = use(AddressLimits);
  const warn = throttledLog(log);
  let sessionsSoFar = 0;
  const core: Core = {
    limits,
    log,
    warn,
    handlers: new Handlers(warn),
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
    nextKey: () => `${self}-${++sessionsSoFar}`,
    directory,
    admission,
  };
  const network: Network = {
    limits,
    warn,
    isExempt: addressMatcher(limits.exempt),
    isProxy: addressMatcher(config.trust_proxy),
    strangers: addressLimits.quota('connections_per_address', limits.connections_per_address),
    arrivals: addressLimits.requestRate(),
    overflow: new Overflow(),
    turnstile: new Turnstile(),
    admission,
  };
  return { config, core, network, directory, admission };
}

export function gamePlugin(config: GameConfig): Plugin {
  const module: Module = (context) => {
    const states: States = new WeakMap();
    let channels: Channels | undefined;
    const assembled = () => (channels ??= new Channels(surroundingsOf(config, context)));

    return {
      awake: () => context.provide(Game, (scope) => gameFor(scope, assembled(), states)),
      async init() {
        const { running, surroundings } = assembled();
        const { core, network, directory } = surroundings;
        handleOperations(context.use(Operations), core, running);
        handleTraces(context, core);
        for (const meter of gameMeters(core, running)) context.use(Meters).add(meter);
        // Someone may enter on a ticket from before a drain began.
        context.use(Game).onJoin((session) => running.get(session.channel.id)?.warnOfDrains(session));
        directory.onChange((change) => change === 'rows' && running.forEach((one) => one.refresh()));
        context.every((config.limits.dead_peer_seconds * 1000) / 3, () => assembled().sweep());
        if (config.tls) await followCertificate(config.tls, context, (pem) => (network.secureContext = pem.context));
      },
      // By now every plugin has added its protocols and handlers.
      readyExecute: () => Promise.all(config.channels.map((channel) => assembled().open(channel, false))),
      // Sessions end while the other plugins are still there to hear it.
      beforeShut: () => channels && context.use(Stop).waitFor('work', channels.stop()),
    };
  };
  return { name: 'game', modules: [module] };
}
