import { within, type Scope } from '../plugins/index.js';
import { RealmgateError, refuse, type Refusal } from '../wire/index.js';

/** Gives a refusal (`false` for a plain one) to keep the client out, or nothing to let it pass. */
export type Hook<Subject> = (subject: Subject) => Verdict | Promise<Verdict>;
type Verdict = Refusal | boolean | undefined | void;

const REFUSED = refuse('auth', 'You may not enter this channel.');
const BROKEN = refuse('unavailable', 'A check could not run. Try again shortly.');

/** A plugin in JavaScript may give anything, such as the row that it looked up. That must not reach the client. */
function verdictOf(answer: Verdict | { status?: unknown } | null): Verdict {
  if (typeof answer !== 'object') return answer;
  if (answer === null) return undefined;
  if (isRefusal(answer)) return answer;
  throw new RealmgateError('plugin', 'A hook gave an object that is no refusal. Give refuse(…), false or nothing.');
}

const isRefusal = (answer: { status?: unknown }): answer is Refusal => answer.status === 0 && 'reason' in answer;

/** The plugins' say in one step of admission. A hook that throws or takes too long refuses. */
export class Hooks<Subject> {
  readonly #hooks = new Set<Hook<Subject>>();
  readonly #lastHooks = new Set<Hook<Subject>>();
  readonly #milliseconds: number;

  constructor(seconds: number) {
    this.#milliseconds = seconds * 1000;
  }

  add(scope: Scope, hook: Hook<Subject>, place?: 'last'): void {
    const checked: Hook<Subject> = (subject) => {
      const answer = hook(subject);
      return answer instanceof Promise ? answer.then(verdictOf) : verdictOf(answer);
    };
    scope.keep(place === 'last' ? this.#lastHooks : this.#hooks, scope.guard(checked, BROKEN));
  }

  /** Runs them in load order, up to the first refusal. */
  async run(subject: Subject): Promise<Refusal | undefined> {
    // A copy, so that a reload in the meantime neither skips a hook nor runs one twice.
    for (const hook of [...this.#hooks, ...this.#lastHooks]) {
      const answer = hook(subject);
      const verdict = answer instanceof Promise ? await within(this.#milliseconds, answer, () => BROKEN) : answer;
      if (verdict === false) return REFUSED;
      if (typeof verdict === 'object') return verdict;
    }
    return undefined;
  }
}
