import type { Answer, Game, Session } from '../game/index.js';
import { isCall, type Call, type Packet } from '../packets/index.js';
import type { Scope } from '../plugins/index.js';
import { Declined, RealmgateError, refuse } from '../wire/index.js';
import { defineFeature, type Feature, type PlayerEvent } from './feature.js';
import type { Components } from './components.js';
import type { FeatureHooks, Guard, OnlinePlayer, Player, PlayerHandler, Players } from './players.js';
import { playerNamed, playersOwnedBy } from './transactions/characters.js';
import { Character } from './transactions/parties.js';

const CHECK_FAILED = refuse('unavailable', 'A check could not run. Try again shortly.');

type Handler = PlayerHandler<unknown, OnlinePlayer>;

/** A player's turns set the session before any handler or login listener runs, and clear it only after them. */
const hasSession = (player: Player): player is OnlinePlayer => player.session !== undefined;
const notLoggedIn = () => new Declined('unauthorized', 'You are not logged in.');

/** Players as one plugin sees them. */
export function playersFor(scope: Scope, components: Components, game: () => Game): Players {
  const { registry, loaded, reader, store, transactions, logins, identities, ruleCompiler, reloadCheck } = components;
  const { values, sets, functions } = ruleCompiler.vocabulary;

  const declare = (source: string, owner = scope) => reloadCheck.after(owner, ruleCompiler.declare(owner, source));

  function guarded({ when, otherwise }: Guard<unknown>, handler: Handler, declines: boolean): Handler {
    const rule = declare(when);
    return (value, player) => {
      if (rule.test(player)) return handler(value, player);
      const why = rule.explain(player) ?? '';
      const result = otherwise?.(why, player, value);
      if (!declines) return result;
      // What `otherwise` gives is no reply, or a guard that packets share would make a call succeed.
      const decline = () => new Declined('rule', why);
      return result instanceof Promise ? result.then(decline) : decline();
    };
  }

  function onPacket(packet: Packet, handler: Handler): () => void {
    const run = scope.guard(handler);
    const inTurn = (value: unknown, session: Session) => {
      const player = logins.start(session);
      return player?.handle(() => hasSession(player) && run(value, player));
    };
    return scope.register(() => game().on(packet, inTurn));
  }

  /** The reply is encoded and sent within the turn, before the next handler can change what it refers to. */
  function onCall(call: Call<never, unknown, unknown>, handler: Handler): () => void {
    const run = scope.guard((request: unknown, player: Player, answer: Answer<unknown>) =>
      answer(() => (hasSession(player) ? handler(request, player) : notLoggedIn())),
    );
    const inTurn = (request: unknown, session: Session, answer: Answer<unknown>) => {
      const player = logins.start(session);
      if (player) return player.handle(() => run(request, player, answer));
      return answer(notLoggedIn);
    };
    return scope.register(() => game().onCall(call, inTurn));
  }

  function on(
    declared: Packet | Call<never, unknown, unknown>,
    first: Handler | Guard<unknown>,
    second?: Handler,
  ): () => void {
    const handler = typeof first === 'function' ? first : second && guarded(first, second, isCall(declared));
    if (!handler) throw new RealmgateError('plugin', `players.on(${declared.name}) needs a handler.`);
    return isCall(declared) ? onCall(declared, handler) : onPacket(declared, handler);
  }

  function add<Data extends object>(feature: Feature<Data>, hooks?: FeatureHooks<Data>): () => void;
  function add(feature: Feature, hooks: FeatureHooks<object> = {}) {
    const added = { feature: defineFeature(feature), hooks, scope };
    return reloadCheck.after(scope, registry.features.add(scope, feature.name, added));
  }

  function onEvent<Payload>(event: PlayerEvent<Payload>, listener: PlayerHandler<Payload>): () => void;
  function onEvent({ name }: PlayerEvent, listener: PlayerHandler<unknown>) {
    return scope.keep(registry.listenersOf(name), scope.guard(listener));
  }

  const find = (id: string): Player | undefined => (loaded.get(id)?.isOnline ? loaded.get(id) : undefined);

  return {
    add,
    on,
    onEvent,
    onLogin(listener) {
      const guarded = scope.guard(listener);
      return scope.keep(registry.loginListeners, (player) => hasSession(player) && guarded(player));
    },
    onChange: (listener) => scope.keep(registry.changeListeners, scope.guard(listener)),
    of: (session) => logins.start(session),
    find,
    online: () => loaded.all().filter(({ isOnline }) => isOnline),
    transact: (parties, change, options) => transactions.run(parties, change, options),
    update: (id, change, options) => transactions.run([id], change, options),
    create: (id, details) => transactions.run([Character.create(id, details)], () => undefined),
    delete: (id) => transactions.run([Character.delete(id)], () => undefined),
    onDelete: (listener) =>
      scope.keep(registry.deleteListeners, { plugin: scope.plugin, listener: scope.meter(listener) }),
    ownedBy: (identity) => playersOwnedBy(store, identity),
    named: (name) => playerNamed(store, name),
    read: async (id, look) => look(await reader.copyOf(id)),
    verify: (verifier) => scope.keep(identities.verifiers, scope.guard(verifier, CHECK_FAILED)),
    choose: (chooser) => registry.choosers.add(scope, 'player', chooser),
    login: (session, who) => logins.logInSession(session, who),
    addValue: (name, read) => reloadCheck.after(scope, values.add(scope, name, read)),
    addSet: (name, set) => reloadCheck.after(scope, sets.add(scope, name, set)),
    addFunction: (name, call) => reloadCheck.after(scope, functions.add(scope, name, call)),
    addMessages: (messages) => scope.keep(ruleCompiler.messages, messages),
    rule: declare,
  };
}
