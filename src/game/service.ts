import { isCall, type Call, type Packet } from '../packets/index.js';
import { validate, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Channels } from './channels.js';
import type { Game, Session } from './game.js';
import { channelConfig } from './settings.js';

/** Plugins' values on channels, sessions and entities. They go when their owner does. */
export type States = WeakMap<object, Map<string, unknown>>;

/** The game as one plugin sees it. */
export function gameFor(scope: Scope, channels: Channels, states: States): Game {
  const { calls, handlers, packets, sessions, traffic } = channels.deps.game;

  function state<T>(name: string, create: () => T): (owner: object) => T;
  function state(name: string, create: () => unknown) {
    const key = `${scope.plugin}\n${name}`;
    return (owner: object) => {
      let values = states.get(owner);
      if (!values) states.set(owner, (values = new Map<string, unknown>()));
      if (!values.has(key)) values.set(key, create());
      return values.get(key);
    };
  }

  function registerDeclared(declared: Packet | Call, install: () => () => void) {
    return scope.register(() => {
      const undos = [install(), packets.declare(declared)];
      return () => undos.forEach((undo) => undo());
    });
  }

  const onCall: Game['onCall'] = (call, receiver) => {
    const guarded = scope.guard(receiver);
    return registerDeclared(call, () => calls.add(call, guarded));
  };

  function on(
    declared: Packet | Call<never, unknown, unknown>,
    handler: (value: unknown, session: Session) => unknown,
  ) {
    if (typeof handler !== 'function')
      throw new RealmgateError('plugin', `game.on(${declared.name}) needs a handler. For a guard, use players.on.`);
    if (isCall(declared))
      return onCall(declared, (request, session, answer) => answer(() => handler(request, session)));
    const guarded = scope.guard(handler);
    return registerDeclared(declared, () => handlers.add(declared, guarded));
  }

  return {
    on,
    onCall,
    onLine: (handler) => scope.keep(handlers.lines, scope.guard(handler)),
    onServerFrame: (handler) => scope.keep(handlers.serverFrames, scope.guard(handler)),
    onFrame: (hook) => scope.keep(handlers.frameHooks, scope.guard(hook, false)),
    onJoin: (hook) => scope.keep(handlers.joins, { plugin: scope.plugin, run: scope.guard(hook) }),
    onLeave: (hook) => scope.keep(handlers.leaves, { plugin: scope.plugin, run: scope.guard(hook) }),
    wrap: (wrapper) => scope.keep(handlers.wrappers, scope.guard(wrapper)),
    addProtocol: (name, create) => scope.register(() => channels.protocols.add(name, create)),
    declare(...declared) {
      const undos = declared.map((one) => scope.register(() => packets.declare(one)));
      return () => undos.forEach((undo) => undo());
    },
    broadcast(packet, value) {
      let frame: Uint8Array | undefined;
      for (const channel of channels.live.values()) {
        if (channel.framings.out === packet.framing) channel.post((frame ??= channel.encode(packet, value)));
      }
    },
    state,
    channels: channels.live,
    open: async (channel) => channels.open(validate(channelConfig, channel), true),
    session: (key) => sessions.get(key),
    traffic,
    setPlayerLookup: (idOf) => void (channels.deps.game.playerOf = idOf),
  };
}
