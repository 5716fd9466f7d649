import type { Logger } from 'pino';
import type { Applicant } from '../admission/index.js';
import type { Pacer, RateLimit } from '../net/index.js';
import type { SparingLog } from '../plugins/index.js';
import type { Refusal } from '../wire/index.js';
import type { Session, Traffic } from './game.js';
import type { Handlers } from './handlers.js';
import type { KnownPackets } from './known-packets.js';
import type { GameLimits } from './settings.js';

/** What the channels and sessions of one process share. */
export interface Core {
  readonly limits: GameLimits;
  readonly handlers: Handlers;
  readonly packets: KnownPackets;
  readonly pacer: Pacer;
  readonly traffic: Traffic;
  /** By key. */
  readonly sessions: Map<string, Session>;
  /** What the sessions of each address may send together. */
  readonly addressBytes: RateLimit;
  readonly log: Logger;
  readonly warn: SparingLog;
  nextKey(): string;
  transfer(session: Session, channel: string, applicant: Applicant): Promise<Refusal | undefined>;
}
