import { withTimeout, type Scope } from '../plugins/index.js';
import { RealmgateError, refuse, type Refusal } from '../wire/index.js';
import { NO_LOGIN, type LoginSteps } from './login-steps.js';
import type { Applicant, Pass } from './pass.js';

/** Gives a refusal (`false` for a plain one) to keep the client out, or nothing to let it pass. */
export type Hook<Subject> = (subject: Subject) => HookResult | Promise<HookResult>;
type HookResult = Refusal | boolean | undefined | void;

export type Verdict = Refusal | undefined | Promise<Refusal | undefined>;

const REFUSED = refuse('auth', 'You may not enter this channel.');
const BROKEN = refuse('unavailable', 'A check could not run. Try again shortly.');

/** A plugin in JavaScript may give anything, such as the row that it looked up. That must not reach the client. */
function validated(answer: HookResult | { status?: unknown } | null): HookResult {
  if (typeof answer !== 'object') return answer;
  if (answer === null) return undefined;
  if (isRefusal(answer)) return answer;
  throw new RealmgateError('plugin', 'A hook gave an object that is no refusal. Give refuse(…), false or nothing.');
}

const isRefusal = (answer: { status?: unknown }): answer is Refusal => answer.status === 0 && 'reason' in answer;

const refusalIn = (result: HookResult) =>
  typeof result === 'object' ? result : result === false ? REFUSED : undefined;

/** The steps of a join that plugins supply. A step that throws or takes too long refuses. */
export class Hooks {
  login = NO_LOGIN;
  readonly checks = new Set<Hook<Applicant>>();
  readonly entries = new Set<Hook<Pass>>();
  readonly #milliseconds: number;

  constructor(seconds: number) {
    this.#milliseconds = seconds * 1000;
  }

  addCheck(scope: Scope, hook: Hook<Applicant>): void {
    scope.keep(this.checks, guarded(scope, hook));
  }

  addEntry(scope: Scope, hook: Hook<Pass>): void {
    scope.keep(this.entries, guarded(scope, hook));
  }

  setLogin(scope: Scope, steps: LoginSteps): void {
    scope.register(() => {
      this.login = steps;
      return () => (this.login = NO_LOGIN);
    });
  }

  /**
   * Runs steps in order until one refuses, and gives a promise only if one of them does. Pass a copy, so that a reload
   * meanwhile neither skips nor repeats one.
   */
  run<Subject>(subject: Subject, steps: Hook<Subject>[]): Verdict {
    let done = 0;
    for (const step of steps) {
      const answer = step(subject);
      done++;
      if (answer instanceof Promise) return this.#runAfter(answer, subject, steps.slice(done));
      const refusal = refusalIn(answer);
      if (refusal) return refusal;
    }
    return undefined;
  }

  async #runAfter<Subject>(answer: Promise<HookResult>, subject: Subject, rest: Hook<Subject>[]) {
    return refusalIn(await withTimeout(this.#milliseconds, answer, () => BROKEN)) ?? this.run(subject, rest);
  }
}

function guarded<Subject>(scope: Scope, hook: Hook<Subject>): Hook<Subject> {
  return scope.guard((subject: Subject) => {
    const answer = hook(subject);
    return answer instanceof Promise ? answer.then(validated) : validated(answer);
  }, BROKEN);
}
