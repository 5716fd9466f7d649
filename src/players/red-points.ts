// Red points use nothing but the public interface of players, as any plugin could.
import { defineService, type Module, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Feature } from './feature.js';
import { Players, type Player } from './players.js';

/** The badges that tell a player where something is waiting. */
export interface RedPoints {
  /** Declares a badge by a rule or a function. Its count is the result: 1 for true, and 0 hides it. */
  add(name: string, source: string | ((player: Player) => number | bigint | boolean)): () => void;
  /** Recomputes one player's badges, or everyone's, after a change outside their data. */
  refresh(player?: Player): void;
  /** The counts as last sent. */
  of(player: Player): Record<string, number>;
}

export const RedPoints = defineService<RedPoints>('red-points');

type Count = (player: Player) => number;
/** A badge's count for one player, and the features that were read to get it. */
type ShownCounts = Map<string, { count: number; inputs: Set<string> }>;

/** Wraps a player, and adds each feature that is asked for to `inputs`. */
const trackingReads = (player: Player, inputs: Set<string>): Player => ({
  id: player.id,
  identity: player.identity,
  session: player.session,
  get<Data extends object>(feature: Feature<Data>) {
    inputs.add(feature.name);
    return player.get(feature);
  },
  send: player.send.bind(player),
  emit: player.emit.bind(player),
  save: player.save.bind(player),
  run: player.run.bind(player),
});

function countOf(name: string, result: unknown): number {
  const count = typeof result === 'string' ? NaN : Number(result);
  if (Number.isFinite(count)) return Math.max(0, count);
  throw new RealmgateError('plugin', `The red point "${name}" must give a number or a boolean.`);
}

export const redPoints: Module = ({ provide, use }) => {
  const badges = new Map<string, Count>();
  const shown = new WeakMap<Player, ShownCounts>();
  let isListening = false;
  let isRefreshDue = false;
  let isStopped = false;

  /** With no `changed`, every badge is recomputed. */
  function recompute(player: Player, changed?: ReadonlySet<string>): void {
    const counts = shown.get(player);
    if (!counts) return;
    const updates: [string, number][] = [...counts.keys()].flatMap((name) => (badges.has(name) ? [] : [[name, 0]]));
    for (const [name] of updates) counts.delete(name);
    for (const [name, compute] of badges) {
      const last = counts.get(name);
      if (last && changed && ![...changed].some((feature) => last.inputs.has(feature))) continue;
      const inputs = new Set<string>();
      const count = compute(trackingReads(player, inputs));
      counts.set(name, { count, inputs });
      if (count !== last?.count) updates.push([name, count]);
    }
    if (updates.length > 0) player.session?.notify({ type: 'red_points', points: Object.fromEntries(updates) });
  }

  function refresh(player?: Player): void {
    for (const one of player ? [player] : use(Players).online()) one.run(() => recompute(one)).catch(() => undefined);
  }

  /** A reload takes badges away and brings them back at one stroke, and players hear only the difference. */
  function badgesChanged(): void {
    if (isRefreshDue) return;
    isRefreshDue = true;
    queueMicrotask(() => {
      isRefreshDue = false;
      if (!isStopped) refresh();
    });
  }

  const service = (scope: Scope): RedPoints => ({
    add(name, source) {
      const players = use(Players);
      const compute = typeof source === 'string' ? players.rule(source, scope).evaluate : source;
      const count = scope.guard((player: Player) => countOf(name, compute(player)), 0);
      // Listening makes players look for changes more often, so a game with no badges does not.
      if (!isListening) players.onChange(recompute);
      isListening = true;
      return scope.register(() => {
        if (badges.has(name)) throw new RealmgateError('plugin', `The red point "${name}" is added twice.`);
        badges.set(name, count);
        badgesChanged();
        return () => {
          badges.delete(name);
          badgesChanged();
        };
      });
    },
    refresh,
    of: (player) => Object.fromEntries(Array.from(shown.get(player) ?? [], ([name, { count }]) => [name, count])),
  });

  return {
    awake: () => provide(RedPoints, service),
    init: () =>
      use(Players).onLogin((player) => {
        shown.set(player, new Map());
        recompute(player);
      }),
    beforeShut: () => void (isStopped = true),
  };
};
