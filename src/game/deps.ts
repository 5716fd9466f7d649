import type { Logger } from 'pino';
import type { Pacer, RateLimit } from '../net/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import type { Calls } from './calls.js';
import type { Session, Traffic } from './game.js';
import type { Handlers } from './handlers.js';
import type { KnownPackets } from './known-packets.js';
import type { GameLimits } from './settings.js';
import type { TransferDeps } from './transfer.js';

/** What the channels and sessions of one process share. */
export interface GameDeps extends TransferDeps {
  readonly limits: GameLimits;
  readonly handlers: Handlers;
  readonly calls: Calls;
  readonly packets: KnownPackets;
  readonly pacer: Pacer;
  readonly traffic: Traffic;
  /** How many frames have been queued so far, counted once for each session that gets them. */
  readonly queued: { frames: number };
  /** By key. */
  readonly sessions: Map<string, Session>;
  /** What the sessions of each address may send together. */
  readonly addressBytes: RateLimit;
  readonly log: Logger;
  readonly warn: ThrottledLog;
  /** The kinds of room for which the log has explained `relay`. */
  readonly kindsWarnedOfRelay: Set<string>;
  nextKey(): string;
  /** The id of the player that a session plays. */
  playerOf?: (session: Session) => string | undefined;
}
