import type { Game, Session } from '../game/index.js';
import type { Packet } from '../packets/index.js';
import type { Scope } from '../plugins/index.js';
import { RealmgateError, refuse } from '../wire/index.js';
import { defineFeature, type Feature, type PlayerEvent } from './feature.js';
import type { Parts } from './parts.js';
import type { FeatureHooks, Guard, Handler, Player, Players } from './players.js';

const CHECK_FAILED = refuse('unavailable', 'A check could not run. Try again shortly.');

/** Players as one plugin sees them. */
export function playersFor(scope: Scope, parts: Parts, game: () => Game): Players {
  const { registry, roster, reach, updates, logins, identities, rulebook, choosers, swaps } = parts;
  const { values, sets, functions } = rulebook.vocabulary;

  const declare = (source: string, owner = scope) => swaps.after(owner, rulebook.declare(owner, source));

  function guarded({ when, otherwise }: Guard<unknown>, handler: Handler<unknown>): Handler<unknown> {
    const rule = declare(when);
    return (value, player) => {
      if (rule.test(player)) return handler(value, player);
      return otherwise?.(rule.explain(player) ?? '', player, value);
    };
  }

  function on(packet: Packet, first: Handler<unknown> | Guard<unknown>, second?: Handler<unknown>): () => void {
    const handler = typeof first === 'function' ? first : second && guarded(first, second);
    if (!handler) throw new RealmgateError('plugin', `players.on(${packet.name}) needs a handler.`);
    const run = scope.guard(handler);
    const inTurn = (value: unknown, session: Session) => {
      const resident = logins.residentOf(session);
      return resident?.handle(() => run(value, resident.player));
    };
    return scope.register(() => game().on(packet, inTurn));
  }

  function add<Data extends object>(feature: Feature<Data>, hooks?: FeatureHooks<Data>): () => void;
  function add(feature: Feature, hooks: FeatureHooks<object> = {}) {
    const added = { feature: defineFeature(feature), hooks, scope };
    return swaps.after(scope, registry.features.add(scope, feature.name, added));
  }

  function onEvent<Payload>(event: PlayerEvent<Payload>, listener: Handler<Payload>): () => void;
  function onEvent({ name }: PlayerEvent, listener: Handler<unknown>) {
    return scope.keep(registry.listenersOf(name), scope.guard(listener));
  }

  const find = (id: string): Player | undefined => (roster.get(id)?.isOnline ? roster.get(id)?.player : undefined);

  return {
    add,
    on,
    onEvent,
    onLogin: (listener) => scope.keep(registry.logins, scope.guard(listener)),
    onChange: (listener) => scope.keep(registry.changes, scope.guard(listener)),
    of: (session) => logins.residentOf(session)?.player,
    find,
    online: () => roster.all().flatMap(({ isOnline, player }) => (isOnline ? player : [])),
    update: (id, change) => updates.run(id, change),
    read: async (id, look) => look(await reach.copyOf(id)),
    verify: (verifier) => scope.keep(identities.verifiers, scope.guard(verifier, CHECK_FAILED)),
    choose: (chooser) => choosers.add(scope, 'player', chooser),
    login: (session, who) => logins.logIn(session, who),
    addValue: (name, read) => swaps.after(scope, values.add(scope, name, read)),
    addSet: (name, set) => swaps.after(scope, sets.add(scope, name, set)),
    addFunction: (name, call) => swaps.after(scope, functions.add(scope, name, call)),
    addMessages: (messages) => scope.keep(rulebook.messages, messages),
    rule: declare,
  };
}
