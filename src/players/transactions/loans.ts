import { z } from 'zod';
import { storedFeatures } from '../data/document.js';
import type { Amendment } from '../data/draft.js';
import type { LoadedPlayers } from '../loaded/loaded-players.js';

/**
 * How long handlers wait for a loan, and a loan for the handler in hand. It then goes ahead only of a handler that
 * waits for an update itself, since one that updates its own player, or two that update each other's, would deadlock.
 */
const PATIENCE_MS = 1000;

export const loan = z.object({ number: z.int(), features: storedFeatures }).or(z.literal('busy'));
export type Loan = z.output<typeof loan>;

/** Lends out copies of this process's players, and takes back what was done to them. Their handlers wait meanwhile. */
export class Loans {
  readonly #loaded: LoadedPlayers;
  readonly #enders = new Map<number, () => void>();
  #count = 0;

  constructor(loaded: LoadedPlayers) {
    this.#loaded = loaded;
  }

  /** Gives nothing if the player is not here, and `busy` if a slow handler has them. */
  async lend(id: string): Promise<Loan | undefined> {
    const player = await this.#loaded.present(id);
    if (!player) return undefined;
    const number = ++this.#count;
    const isItsTurn = await new Promise<boolean>((begin) => {
      let isWaiting = true;
      const patience = setTimeout(() => {
        isWaiting = false;
        begin(false);
      }, PATIENCE_MS);
      player.turns.addFirst(() => {
        clearTimeout(patience);
        begin(true);
        return isWaiting && this.#untilReturned(number);
      });
    });
    return isItsTurn || player.turns.mayBeInterrupted ? { number, features: player.saver.snapshot() } : 'busy';
  }

  /** Ends a loan. Says whether the amendment, if any, was made and saved; it is not if the data has moved on. */
  async takeBack(id: string, number: number, amendment?: Amendment): Promise<boolean> {
    const end = this.#enders.get(number);
    // The handlers go on in a later task, by when the amendment has been made and captured.
    end?.();
    const player = this.#loaded.get(id);
    if (!amendment || player?.isUnloading !== false) return false;
    if (!(end ?? player.turns.mayBeInterrupted) || !player.data.amend(amendment)) return false;
    try {
      await player.save();
      return true;
    } catch (error) {
      if (player.saver.lease.isLost) return false;
      throw error;
    }
  }

  #untilReturned(number: number): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        this.#enders.delete(number);
        resolve();
      };
      const timer = setTimeout(end, PATIENCE_MS);
      this.#enders.set(number, end);
    });
  }
}
