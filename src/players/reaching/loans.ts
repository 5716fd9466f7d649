import { z } from 'zod';
import { entries } from '../data/document.js';
import type { Amendment } from '../data/draft.js';
import type { Roster } from '../holding/roster.js';

/**
 * How long handlers wait for a loan, and a loan for the handler in hand. It then goes ahead only of a handler that
 * waits for an update itself, since one that updates its own player, or two that update each other's, would deadlock.
 */
const PATIENCE_MS = 1000;

export const loan = z.object({ number: z.int(), features: entries }).or(z.literal('busy'));
export type Loan = z.output<typeof loan>;

/** Lends out copies of this process's players, and takes back what was done to them. Their handlers wait meanwhile. */
export class Loans {
  readonly #roster: Roster;
  readonly #enders = new Map<number, () => void>();
  #count = 0;

  constructor(roster: Roster) {
    this.#roster = roster;
  }

  /** Gives nothing if the player is not here, and `busy` if a slow handler has them. */
  async lend(id: string): Promise<Loan | undefined> {
    const resident = await this.#roster.present(id);
    if (!resident) return undefined;
    const number = ++this.#count;
    const isItsTurn = await new Promise<boolean>((begin) => {
      let isWaiting = true;
      const patience = setTimeout(() => {
        isWaiting = false;
        begin(false);
      }, PATIENCE_MS);
      resident.turns.addFirst(() => {
        clearTimeout(patience);
        begin(true);
        return isWaiting && this.#untilReturned(number);
      });
    });
    return isItsTurn || resident.turns.mayBeInterrupted ? { number, features: resident.saver.snapshot() } : 'busy';
  }

  /** Ends a loan. Says whether the amendment, if any, was made and saved; it is not if the data has moved on. */
  async takeBack(id: string, number: number, amendment?: Amendment): Promise<boolean> {
    const end = this.#enders.get(number);
    // The handlers go on in a later task, by when the amendment has been made and captured.
    end?.();
    const resident = this.#roster.get(id);
    if (!amendment || resident?.isGone !== false) return false;
    if (!(end ?? resident.turns.mayBeInterrupted) || !resident.data.amend(amendment)) return false;
    try {
      await resident.save();
      return true;
    } catch (error) {
      if (resident.saver.lease.isLost) return false;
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
