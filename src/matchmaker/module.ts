import { Admission, UNAVAILABLE } from '../admission/index.js';
import { Cluster } from '../cluster/index.js';
import { Directory, Processes } from '../directory/index.js';
import { Game } from '../game/index.js';
import { AddressLimits, type Quota } from '../net/index.js';
import { Parties } from '../parties/index.js';
import { Operations, throttledLog, type Module, type Service } from '../plugins/index.js';
import { GroupTransfers, Presence } from '../presence/index.js';
import { RoomRouting, Rooms } from '../rooms/index.js';
import { Meters } from '../stats/index.js';
import { RealmgateError } from '../wire/index.js';
import { MatchJoins, MatchRouting } from './joins.js';
import { Matchmaker } from './matchmaker.js';
import { enterQueue, NO_SUCH_MODE, type OwnMode } from './modes.js';
import { matchMeters, matchOperations, stateOf } from './operations.js';
import { OwnMatches } from './own-matches.js';
import { Queues } from './queues.js';
import { answerCall, APPLY, MODES, queuesOf, SEAT, SINGLETON } from './requests.js';
import { matchmakerFor, type MatchParts } from './service.js';
import type { MatchLimits } from './settings.js';

/**
 * Provides `Matchmaker`. Any process can route a request, one with the mode's plugin rates it, the singleton groups
 * the players, and the room's process seats them.
 */
export function matchmakerModule({ limits }: { limits: MatchLimits & { check_seconds: number } }): Module {
  return ({ provide, use, has, log, signal }) => {
    const ownModes = new Map<string, OwnMode>();
    let assembled: MatchParts | undefined;
    let places: Quota | undefined;
    /** Set while this process runs the singleton. */
    let queues: Queues | undefined;
    const parts = () => (assembled ??= assemble());
    const optional = <T extends object>(service: Service<T>) => (has(service) ? use(service) : undefined);
    const modeQueues = () => [...(queues?.byMode.values() ?? [])];

    function assemble(): MatchParts {
      const [cluster, processes] = [use(Cluster), use(Processes)];
      const ask = queuesOf(cluster, () => queues);
      const joins = new MatchJoins({ ownModes, processes, cluster, ask, signal });
      const startHooks: MatchParts['startHooks'] = new Set();
      const matches = has(Game)
        ? new OwnMatches({
            rooms: use(Rooms),
            game: use(Game),
            admission: use(Admission),
            move: (members, room) => use(GroupTransfers).move(members, room, { unlessDropped: true }),
            // The match says it again shortly.
            setVacancy: (notice) => void ask('setVacancy', notice).catch(() => undefined),
            onStart: (match) => [...startHooks].forEach((hook) => hook(match)),
          })
        : undefined;
      return { joins, matches, startHooks, cancelListeners: new Set(), enqueued: new Map(), addMode };
    }

    function addMode(mode: OwnMode): () => void {
      const { name } = mode.settings;
      if (ownModes.has(name)) throw new RealmgateError('plugin', `There is already a mode of match "${name}".`);
      ownModes.set(name, mode);
      if (!places) offerToMatch();
      return () => ownModes.delete(name);
    }

    /** From the first mode on, and not under its plugin, so that a reload leaves everyone in their place. */
    function offerToMatch(): void {
      const quota = (places = use(AddressLimits).quota('match_places_per_address', limits.match_places_per_address));
      const withdraw = use(Cluster).singleton(SINGLETON, (lease) => {
        const own = (queues = new Queues({
          limits,
          places: quota,
          signal: lease.signal,
          admission: use(Admission),
          directory: use(Directory),
          processes: use(Processes),
          rooms: use(Rooms),
          kinds: use(RoomRouting),
          parties: optional(Parties),
          presence: optional(Presence),
          logError: throttledLog(log, 'error'),
          hasMode: async (name) => (await parts().joins.ownersOf(name)).length > 0,
        }));
        lease.signal.addEventListener('abort', () => (queues = undefined));
        return (message) => answerCall(own, message);
      });
      // Another process takes over at once, and no poll holds up the stop.
      signal.addEventListener('abort', withdraw);
    }

    return {
      awake() {
        provide(Matchmaker, (scope) => matchmakerFor(scope, parts()));
        provide(MatchRouting, () => parts().joins);
      },
      init() {
        const processes = use(Processes);
        MODES.answer(processes, () => [...ownModes.keys()]);
        APPLY.answer(processes, (wish) => {
          const mode = ownModes.get(wish.mode);
          if (!mode) return NO_SUCH_MODE;
          const [parties, presence, transfers] = [optional(Parties), optional(Presence), optional(GroupTransfers)];
          const deps = { rooms: use(RoomRouting), ask: parts().joins.ask, checkSeconds: limits.check_seconds };
          return enterQueue({ ...deps, parties, presence, transfers }, mode, wish);
        });
        SEAT.answer(processes, ({ room, recruits }) => parts().matches?.get(room)?.seat(recruits) ?? UNAVAILABLE);
        for (const meter of matchMeters(modeQueues)) use(Meters).add(meter);
        use(Operations).handle(matchOperations.listMatchModes, () => [
          ...modeQueues().flatMap((queue) => (queue.waiting > 0 ? [stateOf(queue.pool.settings, queue)] : [])),
          ...Array.from(ownModes, ([name, { settings }]) => stateOf(settings, queues?.byMode.get(name))),
        ]);
      },
    };
  };
}
