import { Cluster } from '../cluster/index.js';
import { Processes } from '../directory/index.js';
import type { Module } from '../plugins/index.js';
import { OnlinePlayers, Presence } from '../presence/index.js';
import { Rooms } from '../rooms/index.js';
import { Store, whenAvailable } from '../store/index.js';
import { Parties } from './parties.js';
import { IS_KEPT, SINGLETON, type PartyRequest } from './requests.js';
import { partiesFor } from './service.js';
import type { PartyLimits } from './settings.js';
import { runParties } from './singleton.js';

/** Provides `Parties`. One process holds them all, and answers for the others. */
export function partiesModule({ limits }: { limits: PartyLimits }): Module {
  return ({ provide, use, after, signal }) => {
    /** How often each player is kept. */
    const kept = new Map<string, number>();
    let isUsedByGame = false;
    let hasStarted = false;

    function keep(player: string): () => void {
      const count = (by: number) => {
        const times = (kept.get(player) ?? 0) + by;
        if (times > 0) kept.set(player, times);
        else kept.delete(player);
      };
      count(1);
      // A little longer, since the player is now on the way to a seat.
      return () => void after(limits.party_away_seconds * 1000, () => count(-1));
    }

    /** Absent members are removed only while some process holds the parties, so this starts that unasked. */
    function keepRunning(): void {
      if (!isUsedByGame || !hasStarted || signal.aborted) return;
      const request: PartyRequest = { action: 'of', player: '', other: '' };
      whenAvailable(() => use(Cluster).askSingleton(SINGLETON, request), signal).catch(() => undefined);
    }

    return {
      awake() {
        provide(Parties, (scope) => {
          isUsedByGame ||= !scope.isBuiltIn;
          keepRunning();
          return partiesFor(scope, { cluster: use(Cluster), presence: use(Presence), rooms: use(Rooms), keep });
        });
      },
      init() {
        const [store, cluster, processes] = [use(Store), use(Cluster), use(Processes)];
        const deps = { limits, store, cluster, processes, presence: use(Presence), online: use(OnlinePlayers), after };
        cluster.singleton(SINGLETON, (lease) => runParties(lease, deps), { onDemand: true });
        IS_KEPT.answer(processes, (player) => kept.has(player));
        processes.onChange(keepRunning);
      },
      readyExecute() {
        hasStarted = true;
        keepRunning();
      },
    };
  };
}
