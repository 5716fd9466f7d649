import type { Whereabouts } from './presence.js';

/** A process's word that it has a player. With `isLeaving`, their session has ended and the next one is expected. */
export interface Claim extends Whereabouts {
  readonly isLeaving: boolean;
}

export type RosterListener = (player: string, where: Whereabouts | undefined) => void;

/** Who is online, by what each process says of its own players. Two claim a player who is moving between them. */
export class Roster {
  /** Runs when a player comes, goes, or starts a new session. */
  readonly listeners = new Set<RosterListener>();
  /** Oldest first. */
  readonly #claims = new Map<string, Claim[]>();

  where(player: string): Whereabouts | undefined {
    const claim = this.#bestClaim(player);
    return claim && { channel: claim.channel, host: claim.host, process: claim.process };
  }

  set(player: string, process: string, claim: Claim | undefined): void {
    const before = this.#bestClaim(player);
    const claims = (this.#claims.get(player) ?? []).filter((other) => other.process !== process).concat(claim ?? []);
    if (claims.length > 0) this.#claims.set(player, claims);
    else this.#claims.delete(player);
    const now = this.#bestClaim(player);
    if (now === before || (before && now?.isLeaving)) return;
    for (const listener of this.listeners) listener(player, this.where(player));
  }

  /** Replaces all that a process has said. Listeners hear only of the differences. */
  replace(process: string, claims: ReadonlyMap<string, Claim>): void {
    const claimOf = (player: string) => this.#claims.get(player)?.find((one) => one.process === process);
    for (const player of this.#claims.keys())
      if (!claims.has(player) && claimOf(player)) this.set(player, process, undefined);
    for (const [player, claim] of claims) {
      const old = claimOf(player);
      if (old?.channel !== claim.channel || old.isLeaving !== claim.isLeaving) this.set(player, process, claim);
    }
  }

  #bestClaim(player: string): Claim | undefined {
    const claims = this.#claims.get(player);
    return claims?.findLast(({ isLeaving }) => !isLeaving) ?? claims?.at(-1);
  }
}
