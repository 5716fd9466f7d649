import type { Packet } from '../packets/index.js';
import { defineService } from '../plugins/index.js';
import type { RoomOpening } from '../rooms/index.js';
import type { Party } from '../wire/index.js';

export type { Party };

type Off = () => void;

/**
 * The parties of every process. Players are named by id, and the first is the one who acts. What they may not do
 * rejects with a `Declined`, which a call's handler passes on to its client.
 */
export interface Parties {
  /** Gives nothing if the player is in no party. */
  of(player: string): Promise<Party | undefined>;
  /** A leader, or a player with no party, invites one who is online. The party begins when they join. */
  invite(player: string, invited: string): Promise<void>;
  /** Accepts an invitation. */
  join(player: string, inviter: string): Promise<void>;
  /** Turns an invitation down. */
  decline(player: string, inviter: string): Promise<void>;
  /** A leader who leaves is replaced, and a party ends when one member is left. */
  leave(player: string): Promise<void>;
  /** The leader removes a member, or takes back an invitation. */
  remove(leader: string, member: string): Promise<void>;
  /** The leader hands over to a member. */
  promote(leader: string, member: string): Promise<void>;
  /** Sends a packet to everyone in the player's party, the player included. */
  send<In>(player: string, packet: Packet<In>, value: NoInfer<In>): Promise<void>;
  /** The leader takes the whole party into a channel, or nobody moves. A player with no party goes alone. */
  transfer(leader: string, channel: string): Promise<void>;
  /** The same into a new room of a kind. It gives the room's id. */
  enterRoom(leader: string, kind: string, opening?: RoomOpening): Promise<string>;
  /**
   * Runs in every process when a party's members or leader have changed. A new party has no `before`, and one that has
   * ended has no `party`.
   */
  onChange(listener: (party: Party | undefined, before: Party | undefined) => unknown): Off;
  /** Counts a player who has no session as present, such as one who waits in the lobby, until `Off` is called. */
  keep(player: string): Off;
}

export const Parties = defineService<Parties>('realmgate.parties');
