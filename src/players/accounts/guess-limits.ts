import { z } from 'zod';
import type { Cluster } from '../../cluster/index.js';
import { Budget, type AddressLimits, type ClientAddress, type RateLimit } from '../../net/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import type { PlayersLimits } from '../settings.js';
import { AccountError } from './problems.js';

const SINGLETON = 'realmgate.guesses';
const HOUR_SECONDS = 3600;
const request = z.object({ target: z.string(), guesses: z.literal([1, -1]) });

const tooMany = (limit: keyof PlayersLimits, whose: string) =>
  new AccountError('limit', `There were too many wrong passwords ${whose}. Try again later.`, { limit });

/** Counts for the whole service. It knows nothing of accounts, so it treats a name that has none like any other. */
function countGuesses(perHour: number): (message: unknown) => boolean {
  /** The one that was used longest ago comes first. */
  const budgets = new Map<string, Budget>();
  return (message) => {
    const { target, guesses } = request.parse(message);
    const now = performance.now();
    for (const [old, budget] of budgets) {
      if (budget.balance(now) < perHour) break;
      budgets.delete(old);
    }
    const budget = budgets.get(target) ?? new Budget(perHour / HOUR_SECONDS, perHour);
    if (budget.balance(now) < guesses) return false;
    budget.spend(guesses, now);
    budgets.delete(target);
    if (budget.balance(now) < perHour) budgets.set(target, budget);
    return true;
  };
}

/** Limits the wrong passwords from each address in this process, and for each account in all processes together. */
export class GuessLimits {
  readonly #cluster: Cluster;
  readonly #byAddress: RateLimit;
  readonly #warn: ThrottledLog;

  constructor(cluster: Cluster, addressLimits: AddressLimits, limits: PlayersLimits, warn: ThrottledLog) {
    const perAddress = limits.wrong_passwords_per_address;
    this.#cluster = cluster;
    this.#byAddress = addressLimits.rate('wrong_passwords_per_address', perAddress / HOUR_SECONDS, perAddress);
    this.#warn = warn;
    cluster.singleton(SINGLETON, () => countGuesses(limits.wrong_passwords_per_account), { onDemand: true });
  }

  /** The target pays first and is repaid for a right password, so that guesses in many processes cannot pass its limit. */
  async guess(target: string, from: ClientAddress, isRight: () => Promise<boolean>): Promise<boolean> {
    const count = (guesses: number) => this.#cluster.askSingleton(SINGLETON, { target, guesses });
    if (!this.#byAddress.allows(from)) throw tooMany('wrong_passwords_per_address', 'from your address');
    if (!(await count(1))) {
      this.#warn({ address: from.address }, 'Refused a password by limits.wrong_passwords_per_account');
      throw tooMany('wrong_passwords_per_account', 'for this name');
    }
    const wasRight = await isRight();
    if (wasRight) await count(-1);
    else this.#byAddress.spend(from);
    return wasRight;
  }
}
