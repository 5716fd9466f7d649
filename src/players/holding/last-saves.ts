import type { StopDeadlines } from '../../plugins/index.js';
import type { PlayerDocument } from '../data/document.js';
import type { Roster } from './roster.js';

/** Lets go of every player at a stop, whatever hangs. Gives the last states that the store has not taken in time. */
export async function saveEveryone(roster: Roster, stop: Pick<StopDeadlines, 'waitFor'>): Promise<PlayerDocument[]> {
  const stopped = roster.stop();
  if (await stop.waitFor('work', stopped)) return stopped;
  for (const { turns } of roster.all()) turns.hurry();
  if (await stop.waitFor('saving', stopped)) return stopped;
  // A write that lands after all is recognised when these are replayed.
  return roster.all().flatMap(({ saver: { lease } }) => (lease.isSaved(lease.latest) ? [] : lease.document));
}
