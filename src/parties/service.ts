import type { Cluster } from '../cluster/index.js';
import type { Scope } from '../plugins/index.js';
import { playerIdOf, type Presence } from '../presence/index.js';
import type { Rooms } from '../rooms/index.js';
import { Declined, RealmgateError } from '../wire/index.js';
import type { Parties } from './parties.js';
import { notLeader } from './party-list.js';
import { CHANGES_TOPIC, partyAnswer, partyChange, SINGLETON, type PartyRequest } from './requests.js';

export interface PartyParts extends Pick<Parties, 'keep'> {
  cluster: Cluster;
  presence: Presence;
  rooms: Rooms;
}

/** Parties as one plugin sees them. */
export function partiesFor(scope: Scope, { cluster, presence, rooms, keep }: PartyParts): Parties {
  /** An outage is nothing for a game's plugin to mend, so the player is told of it as of any other refusal. */
  function declineOutage(error: unknown): never {
    const isOutage = error instanceof RealmgateError && (error.code === 'unavailable' || error.code === 'limit');
    if (!isOutage || scope.isBuiltIn) throw error;
    throw new Declined('unavailable', 'That cannot be done just now. Try again shortly.', { cause: error });
  }

  async function ask(action: PartyRequest['action'], player: string, other: string) {
    const request: PartyRequest = { action, player: playerIdOf(player), other: playerIdOf(other) };
    const { party, declined } = partyAnswer.parse(await cluster.askSingleton(SINGLETON, request).catch(declineOutage));
    if (declined) throw new Declined(declined.code, declined.message);
    return party;
  }

  const of = (player: string) => ask('of', player, player);
  const act = (action: PartyRequest['action']) => async (player: string, other: string) =>
    void (await ask(action, player, other));

  async function followersOf(leader: string): Promise<readonly string[]> {
    const party = await of(leader);
    if (party && party.leader !== leader) throw notLeader();
    return party?.members ?? [leader];
  }

  async function move(players: readonly string[], channel: string): Promise<void> {
    const refusal = await presence.transfer(players, channel);
    if (refusal) throw new Declined(refusal.reason, refusal.message, { cause: refusal });
  }

  return {
    of,
    invite: act('invite'),
    join: act('join'),
    decline: act('decline'),
    leave: (player) => act('leave')(player, player),
    remove: act('remove'),
    promote: act('promote'),
    send: async (player, packet, value) =>
      void (await presence.send((await of(player))?.members ?? player, packet, value)),
    transfer: async (leader, channel) => move(await followersOf(leader), channel),
    async enterRoom(leader, kind, opening) {
      const players = await followersOf(leader);
      const { id } = await rooms.open(kind, opening).catch(declineOutage);
      try {
        await move(players, id);
        return id;
      } catch (error) {
        // Left open, the rooms of a leader who keeps trying would pile up.
        await rooms.close(id).catch(() => undefined);
        throw error;
      }
    },
    onChange(listener) {
      const guarded = scope.guard(listener);
      return scope.register(() =>
        cluster.subscribe(CHANGES_TOPIC, (message) => {
          const { party, before } = partyChange.parse(message);
          guarded(party, before);
        }),
      );
    },
    keep: (player) => scope.register(() => keep(playerIdOf(player))),
  };
}
