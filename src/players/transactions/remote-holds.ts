import { z } from 'zod';
import type { Processes } from '../../directory/index.js';
import type { LoadedPlayers } from '../loaded/loaded-players.js';
import { heldPlayer, holdOutcome, playerChange, PlayerHold } from './player-hold.js';

const request = z.object({ id: z.string(), stamp: z.string() });
const apply = request.extend(playerChange.shape);
const release = request.extend({ outcome: holdOutcome });

/** `moving` means that the player is being loaded or unloaded, and `absent` that this process has no lease on them. */
export const holdAnswer = heldPlayer.or(z.enum(['moving', 'absent']));

/** Time enough to wait for a slow handler at another party, and to commit. */
export const longestHoldSeconds = (turnSeconds: number): number => 2 * turnSeconds + 5;

/**
 * Holds this process's players for the transactions of others. If such a process goes silent, or its release is lost,
 * the hold ends as `unknown`. That is safe at any moment, since the store then decides whether the commit has landed.
 */
export function answerHolds(processes: Processes, loaded: LoadedPlayers, turnSeconds: number): void {
  const holds = new Map<string, { hold: PlayerHold; from: string }>();

  processes.answer('players.hold', async (message, from) => {
    const { id, stamp } = request.parse(message);
    const player = loaded.get(id);
    if (!player) return loaded.mayHaveLease(id) ? 'moving' : 'absent';
    const hold = new PlayerHold(player, stamp, true);
    const forget = () => holds.delete(stamp + id);
    holds.set(stamp + id, { hold, from });
    const isHeld = await hold.take().catch((error: unknown) => {
      forget();
      throw error;
    });
    if (!isHeld) {
      forget();
      return loaded.mayHaveLease(id) ? 'moving' : 'absent';
    }
    const limit = setTimeout(() => hold.giveWay(), 1000 * longestHoldSeconds(turnSeconds)).unref();
    player.turns.afterHold(() => {
      clearTimeout(limit);
      forget();
    });
    return hold.read() ?? 'moving';
  });

  processes.answer('players.apply', (message) => {
    const { id, stamp, ...change } = apply.parse(message);
    return holds.get(stamp + id)?.hold.apply(change) ?? false;
  });

  processes.answer('players.release', async (message) => {
    const { id, stamp, outcome } = release.parse(message);
    const ended = holds.get(stamp + id)?.hold.end(outcome);
    if (outcome !== 'unknown') await ended;
  });

  processes.onChange(() => {
    for (const { hold, from } of holds.values()) if (!processes.isReachable(from)) void hold.end('unknown');
  });
}
