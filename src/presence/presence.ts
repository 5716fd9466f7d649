import type { Packet } from '../packets/index.js';
import type { Feature, Player } from '../players/index.js';
import { defineService } from '../plugins/index.js';
import type { Notice, Refusal } from '../wire/index.js';

/** Where an online player is. */
export interface Whereabouts {
  /** The id of their channel or room. During a transfer, it is the one that they are leaving. */
  readonly channel: string;
  readonly host: string;
  /** The id of the process that has their session. */
  readonly process: string;
}

type Off = () => void;

/**
 * Who is online, in every process. A player stays online through a transfer, and through a drop that may yet be
 * resumed. What a plugin adds here goes when it unloads.
 */
export interface Presence {
  /** Gives nothing if the player is offline. */
  where(player: string): Promise<Whereabouts | undefined>;
  /** Sends a packet to one player or several, and gives how many of them were online. */
  send<In>(players: string | Iterable<string>, packet: Packet<In>, value: NoInfer<In>): Promise<number>;
  /** The same for a notice, such as an announcement. */
  notify(players: string | Iterable<string>, notice: Notice): Promise<number>;
  /**
   * Lets each player of this process watch the players that `pick` finds in one of their features. The listener is told
   * of each at the login or when the feature gains them, and again when they come, move or go.
   */
  watch<Data extends object>(
    feature: Feature<Data>,
    pick: (data: Data, player: Player) => Iterable<string>,
    listener: (watcher: Player, watched: string, where: Whereabouts | undefined) => unknown,
  ): Off;
  /** Hears every player of every process come, move and go. */
  onChange(listener: (player: string, where: Whereabouts | undefined) => unknown): Off;
  /**
   * Transfers online players into a channel, all together. After a refusal all of them stay, and `player` names the one
   * who was the cause, if any was. Those who are in that channel already stay there.
   */
  transfer(players: Iterable<string>, channel: string): Promise<(Refusal & { player?: string }) | undefined>;
}

export const Presence = defineService<Presence>('realmgate.presence');
