import type { Logger } from 'pino';
import type { ThrottledLog } from '../../plugins/index.js';
import type { Calendar } from '../data/calendar.js';
import type { Changes } from '../live/changes.js';
import type { Registry } from '../registry.js';
import type { PlayersLimits } from '../settings.js';

/** What the residents of a process share. */
export interface House {
  readonly registry: Registry;
  readonly calendar: Calendar;
  readonly changes: Changes;
  readonly limits: PlayersLimits;
  readonly log: Logger;
  readonly complain: ThrottledLog;
}
