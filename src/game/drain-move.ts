import type { Directory, Drain } from '../directory/index.js';
import type { LiveSession } from './session.js';

/**
 * Ends a drain by transferring each player to the channel with the most free seats that takes them: one that the drain
 * names, or else `fallback`. A player whom none takes is put out as in any drain.
 */
export async function moveDrained(
  sessions: LiveSession[],
  drain: Drain,
  directory: Directory,
  fallback?: string,
): Promise<void> {
  const targets = directory
    .channels()
    .filter((row) => row.id === drain.to || (row.parent === drain.to_host && row.listed))
    .filter((row) => row.owner !== null && directory.isOpen(row))
    .map(({ id, max_connections }) => ({ id, free: max_connections - directory.countOf(id) }));

  async function move(session: LiveSession): Promise<void> {
    if (session.activeTransfer) return;
    for (const target of targets.toSorted((a, b) => b.free - a.free)) {
      // Counted at once, so that those who move together are spread.
      target.free--;
      if (!(await session.transfer(target.id))) return;
      target.free++;
    }
    if (fallback !== undefined && !(await session.transfer(fallback))) return;
    session.close('drained', drain.message);
  }
  await Promise.all(sessions.map(move));
}
