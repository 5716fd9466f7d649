import type { Scope } from '../plugins/index.js';
import { Declined, RealmgateError, type Refusal } from '../wire/index.js';
import type { MatchJoins } from './joins.js';
import type { Match, Matchmaker } from './matchmaker.js';
import { ownMode, type OwnMode } from './modes.js';
import type { OwnMatches } from './own-matches.js';
import type { MatchGrant, MatchRequest } from './requests.js';

export interface MatchParts {
  joins: MatchJoins;
  /** A process without the game core has no matches of its own. */
  matches: OwnMatches | undefined;
  startHooks: Set<(match: Match) => unknown>;
  cancelListeners: Set<(player: string, refusal: Refusal) => unknown>;
  /** Adds a mode, until the returned function is called. */
  addMode(mode: OwnMode): () => void;
  /** The newest request of each online player for whom this process waits. */
  enqueued: Map<string, MatchRequest>;
}

/** Waits for an online player as their client would, and so asks again if the matchmaker has lost their place. */
async function waitFor(parts: MatchParts, player: string, wish: MatchRequest, first: MatchGrant): Promise<void> {
  const { joins, enqueued, cancelListeners } = parts;
  const isCurrent = () => enqueued.get(player) === wish;
  enqueued.set(player, wish);
  let answer: MatchGrant | Refusal = first;
  while (answer.status === 1 && answer.place) {
    answer = await joins.wait(answer.channel, answer.ticket);
    if (answer.status === 0 && answer.reason === 'ticket' && isCurrent()) answer = await joins.apply(wish);
  }
  if (!isCurrent()) return;
  enqueued.delete(player);
  if (answer.status === 0) for (const listener of [...cancelListeners]) listener(player, answer);
}

/** The matchmaker as one plugin sees it. */
export function matchmakerFor(scope: Scope, parts: MatchParts): Matchmaker {
  const { joins, matches, enqueued } = parts;
  return {
    add(given) {
      const mode = ownMode(scope, given);
      return scope.register(() => parts.addMode(mode));
    },
    async enqueue(mode, player, fields = {}) {
      if (typeof player !== 'string') throw new RealmgateError('invalid', "enqueue takes a mode and a player's id.");
      const wish = { mode, player, fields };
      // The earlier wait is about to hear that it was replaced, which is no cancellation.
      const earlier = enqueued.get(player);
      enqueued.delete(player);
      const answer = await joins.apply(wish);
      if (answer.status === 1) return void waitFor(parts, player, wish, answer);
      if (earlier && !enqueued.has(player)) enqueued.set(player, earlier);
      throw new Declined(answer.reason, answer.message);
    },
    cancel: async (player) => (await joins.ownersOf()).length > 0 && joins.ask('cancel', player),
    onCancel: (listener) => scope.keep(parts.cancelListeners, scope.guard(listener)),
    onStart(mode, hook) {
      if (typeof hook !== 'function') throw new RealmgateError('plugin', 'onStart needs a mode, and then a function.');
      const run = scope.guard(hook);
      return scope.keep(parts.startHooks, (match) => match.mode === mode && run(match));
    },
    get: (channel) => matches?.get(channel),
  };
}
