import { requirePacket } from '../packets/index.js';
import type { Player, Players } from '../players/index.js';
import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Deliveries, Message } from './deliveries.js';
import type { GroupMoves } from './group-moves.js';
import type { OwnPlayers } from './own-players.js';
import type { Presence } from './presence.js';
import type { Roster } from './roster.js';
import type { RosterSync } from './roster-sync.js';
import { Watch, type WatchDeclaration } from './watch.js';

export interface PresenceParts extends Pick<Presence, 'where'> {
  players: Players;
  roster: Roster;
  own: OwnPlayers;
  sync: RosterSync;
  deliveries: Deliveries;
  moves: GroupMoves;
  watches: Set<Watch>;
}

/** Catches a player or a session in place of an id, which is easy in a plugin, since those run with no type check. */
export function playerIdOf(given: unknown): string {
  if (typeof given === 'string') return given;
  throw new RealmgateError('invalid', `Expected a player's id, such as player.id, and not ${typeof given}.`);
}

function idsOf(given: string | Iterable<string>): Set<string> {
  const isList = typeof given !== 'string' && Symbol.iterator in Object(given);
  return new Set(Array.from(isList ? given : [given], playerIdOf));
}

/** Presence as one plugin sees it. */
export function presenceFor(scope: Scope, parts: PresenceParts): Presence {
  const { players, roster, sync, deliveries, moves, watches } = parts;

  async function deliver(to: string | Iterable<string>, message: Message): Promise<number> {
    const ids = idsOf(to);
    await sync.start();
    return deliveries.send(ids, message);
  }

  function install(declared: WatchDeclaration): () => void {
    const watch = new Watch(declared, roster, sync.start());
    const off = players.onChange((player, features) => features.has(watch.feature) && watch.refresh(player));
    watches.add(watch);
    // Later, since a reload may not have installed the feature yet.
    queueMicrotask(() => {
      for (const player of players.online())
        player.run(() => watches.has(watch) && watch.refresh(player)).catch(() => undefined);
    });
    return () => {
      off();
      watches.delete(watch);
      watch.clear();
    };
  }

  return {
    where: async (player) => parts.where(playerIdOf(player)),
    async send(to, packet, value) {
      requirePacket(packet);
      return deliver(to, { name: packet.name, framing: packet.framing, frame: packet.encode(value) });
    },
    notify: (to, notice) => deliver(to, { notice }),
    watch(feature, pick, listener) {
      const pickIds = scope.guard((player: Player) => idsOf(pick(player.get(feature), player)));
      const declared = { feature, pick: pickIds, listener: scope.guard(listener) };
      return scope.register(() => install(declared));
    },
    onChange(listener) {
      void sync.start();
      return scope.keep(roster.listeners, scope.guard(listener));
    },
    async transfer(given, channel) {
      const ids = [...idsOf(given)];
      const answer = await moves.move(ids, channel);
      if (answer.status === 1) return undefined;
      const { member, ...refusal } = answer;
      return member === undefined ? refusal : { ...refusal, player: ids[member] };
    },
  };
}
