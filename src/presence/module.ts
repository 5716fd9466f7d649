import { Admission } from '../admission/index.js';
import { Cluster } from '../cluster/index.js';
import { Directory, Processes } from '../directory/index.js';
import { Game } from '../game/index.js';
import { Players } from '../players/index.js';
import { throttledLog, type Context, type Module } from '../plugins/index.js';
import { Deliveries } from './deliveries.js';
import { GroupMoves } from './group-moves.js';
import { GroupTransfers } from './group-transfers.js';
import { OnlinePlayers } from './online-players.js';
import { OwnPlayers } from './own-players.js';
import { Presence } from './presence.js';
import { Roster } from './roster.js';
import { RosterSync } from './roster-sync.js';
import { presenceFor, type PresenceParts } from './service.js';

const REVIEW_MS = 1000;

type PresenceLimits = Record<'resume_seconds' | 'ticket_seconds', number>;

function assemble(limits: PresenceLimits, { use, after, log }: Context): PresenceParts {
  const processes = use(Processes);
  const roster = new Roster();
  const own: OwnPlayers = new OwnPlayers({
    self: processes.self,
    transferSeconds: limits.resume_seconds + limits.ticket_seconds,
    after,
    onChange: (player, claim) => sync.report(player, claim),
  });
  const sync = new RosterSync(roster, own, processes, use(Cluster));
  const where = (player: string) => sync.start().then(() => roster.where(player));
  const deliveries = new Deliveries(roster, own, processes, throttledLog(log));
  const moves = new GroupMoves({ own, processes, directory: use(Directory), admission: use(Admission), after, where });
  return { players: use(Players), roster, own, sync, deliveries, moves, where, watches: new Set() };
}

function followSessions(game: Game, { players, own, watches }: PresenceParts): void {
  game.onJoin((session) => {
    const player = players.of(session);
    if (player) own.arrive(player.id, session);
  });
  players.onLogin((player) => {
    // A session that logs in after its join.
    own.arrive(player.id, player.session);
    for (const watch of watches) watch.refresh(player);
  });
  game.onLeave((session, reason) => {
    const player = players.of(session);
    if (!player) return;
    for (const watch of watches) watch.remove(player);
    own.leave(player.id, session, reason);
  });
}

/** Provides `Presence` and `GroupTransfers`. A process with no game has no players of its own, and reaches the others'. */
export function presenceModule({ limits }: { limits: PresenceLimits }): Module {
  return (context) => {
    const { provide, use, has, every } = context;
    let assembled: PresenceParts | undefined;
    const parts = () => (assembled ??= assemble(limits, context));

    return {
      awake() {
        provide(Presence, (scope) => presenceFor(scope, parts()));
        provide(GroupTransfers, () => parts().moves);
        provide(OnlinePlayers, {
          ready: () => parts().sync.start(),
          has: (player) => parts().roster.where(player) !== undefined,
        });
      },
      init() {
        const { roster, sync, deliveries, moves, watches } = parts();
        deliveries.listen();
        moves.listen();
        sync.listen();
        roster.listeners.add((player) => watches.forEach((watch) => watch.noteChange(player)));
        if (has(Game)) followSessions(use(Game), parts());
        if (!use(Processes).isAlone) every(REVIEW_MS, () => sync.review());
      },
    };
  };
}
