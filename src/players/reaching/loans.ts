import { z } from 'zod';
import { entries } from '../data/document.js';
import type { Amendment } from '../data/draft.js';
import type { Roster } from '../holding/roster.js';

/**
 * How long a loan waits for the handler in hand, and how long handlers wait for a loan. Waiting for good would
 * deadlock a handler that updates its own player, or two that update each other's.
 */
const PATIENCE_MS = 1000;

export const loan = z.object({ number: z.int(), features: entries });
export type Loan = z.output<typeof loan>;

/** Lends out copies of this process's players, and takes back what was done to them. Their handlers wait meanwhile. */
export class Loans {
  readonly #roster: Roster;
  readonly #enders = new Map<number, () => void>();
  #count = 0;

  constructor(roster: Roster) {
    this.#roster = roster;
  }

  /** Gives nothing if the player is not here. */
  async lend(id: string): Promise<Loan | undefined> {
    const resident = await this.#roster.present(id);
    if (!resident) return undefined;
    const number = ++this.#count;
    await new Promise<void>((begin) => {
      let isWaiting = true;
      const patience = setTimeout(() => {
        isWaiting = false;
        begin();
      }, PATIENCE_MS);
      resident.turns.addFirst(() => {
        clearTimeout(patience);
        begin();
        return isWaiting && this.#untilReturned(number);
      });
    });
    return { number, features: resident.saver.snapshot() };
  }

  /** Ends a loan. Says whether the amendment, if any, was made and saved; it is not if the data has moved on. */
  async takeBack(id: string, number: number, amendment?: Amendment): Promise<boolean> {
    // The handlers go on in a later task, by when the amendment has been made and captured.
    this.#enders.get(number)?.();
    const resident = this.#roster.get(id);
    if (!amendment || resident?.isGone !== false || !resident.data.amend(amendment)) return false;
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
