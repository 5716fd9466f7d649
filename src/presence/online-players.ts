import { defineService } from '../plugins/index.js';

/** Who is online, for a built-in that decides in one synchronous step. */
export interface OnlinePlayers {
  /** Resolves once `has` knows the players of every process. */
  ready(): Promise<unknown>;
  has: (player: string) => boolean;
}

export const OnlinePlayers = defineService<OnlinePlayers>('realmgate.online-players');
