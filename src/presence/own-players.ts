import { LiveSession, type Session } from '../game/index.js';
import type { Context } from '../plugins/index.js';
import type { CloseReason } from '../wire/index.js';
import type { Claim } from './roster.js';

/** How long a player whose session was replaced stays online, so that a new login elsewhere shows as a move. */
const REPLACED_SECONDS = 5;
/** A claim outlasts an arrival elsewhere by this long, so that no third process hears of its end before the arrival. */
const OVERLAP_SECONDS = 0.5;

interface OwnPlayer {
  session: LiveSession;
  claim: Claim;
  cancelWait?: () => void;
}

interface OwnPlayersDeps {
  self: string;
  /** How long the ticket of a transfer lasts. */
  transferSeconds: number;
  after: Context['after'];
  onChange(player: string, claim: Claim | undefined): void;
}

/** The players who have a session in this process, or who have left it for a session that has not begun. */
export class OwnPlayers {
  readonly #byId = new Map<string, OwnPlayer>();
  readonly #deps: OwnPlayersDeps;

  constructor(deps: OwnPlayersDeps) {
    this.#deps = deps;
  }

  get claims(): [player: string, claim: Claim][] {
    return Array.from(this.#byId, ([player, { claim }]) => [player, claim]);
  }

  /** It has ended if the player is leaving. */
  sessionOf(player: string): LiveSession | undefined {
    return this.#byId.get(player)?.session;
  }

  arrive(player: string, session: Session): void {
    if (!(session instanceof LiveSession) || session.hasEnded || this.sessionOf(player) === session) return;
    const { id: channel, host } = session.channel;
    this.#set(player, { session, claim: { channel, host, process: this.#deps.self, isLeaving: false } });
  }

  leave(player: string, session: Session, reason: CloseReason): void {
    const own = this.#byId.get(player);
    if (own?.session !== session) return;
    if (reason !== 'transferred' && reason !== 'replaced') return this.#set(player, undefined);
    const seconds = reason === 'replaced' ? REPLACED_SECONDS : this.#deps.transferSeconds;
    this.#set(player, { session: own.session, claim: { ...own.claim, isLeaving: true } });
    this.#removeAfter(player, seconds);
  }

  /** Ends the wait for a leaving player, who has a session in another process now. */
  noteArrivalElsewhere(player: string): void {
    if (this.#byId.get(player)?.claim.isLeaving) this.#removeAfter(player, OVERLAP_SECONDS);
  }

  #removeAfter(player: string, seconds: number): void {
    const own = this.#byId.get(player);
    own?.cancelWait?.();
    if (own) own.cancelWait = this.#deps.after(seconds * 1000, () => this.#set(player, undefined));
  }

  #set(player: string, own: OwnPlayer | undefined): void {
    this.#byId.get(player)?.cancelWait?.();
    if (own) this.#byId.set(player, own);
    else this.#byId.delete(player);
    this.#deps.onChange(player, own?.claim);
  }
}
