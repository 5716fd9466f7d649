import { generateSearch } from './failures.js';
import { generateRule } from './generate.js';
import { messageFor, type FailedTest, type Wording } from './messages.js';
import { parse } from './parse.js';
import { RuleError } from './rule-error.js';
import { Bindings, type RuleReads, type RuleValue, type Vocabulary } from './vocabulary.js';

/** The names that a rule may use, and the words in which it explains itself. */
export interface RuleOptions<Subject> extends Vocabulary<Subject>, Wording {}

/** A failed test with its message. */
export interface RuleFailure extends FailedTest {
  readonly message: string;
}

/** A compiled rule. Its functions throw a `RuleError` rather than answer from a wrong value. */
export interface Rule<Subject> {
  readonly source: string;
  readonly reads: RuleReads;
  /** Whether the rule gives a number other than 0. */
  readonly test: (subject: Subject) => boolean;
  readonly evaluate: (subject: Subject) => RuleValue;
  /** Why the subject fails, or `undefined` if it passes. `wording` overrides the rule's own. */
  readonly explain: (subject: Subject, wording?: Wording) => string | undefined;
  /** The alternatives that `explain` joins; none if the subject passes. */
  readonly failures: (subject: Subject, wording?: Wording) => RuleFailure[];
}

/** Compiles a rule, or throws a `RuleError` for bad syntax, an unknown name or a type error that the text reveals. */
export function compileRule<Subject = void>(source: string, options: RuleOptions<Subject> = {}): Rule<Subject> {
  const tree = parse(textOf(source));
  const bindings = new Bindings(options);
  const { test, evaluate } = generateRule(tree, bindings);
  let search: ((subject: Subject) => FailedTest[]) | undefined;

  function failures(subject: Subject, wording?: Wording): RuleFailure[] {
    search ??= generateSearch(tree, bindings);
    return search(subject).map((failed) => ({ ...failed, message: messageFor(failed, wording, options) }));
  }

  function explain(subject: Subject, wording?: Wording): string | undefined {
    const messages = new Set(failures(subject, wording).map(({ message }) => message));
    return messages.size === 0 ? undefined : [...messages].join(wording?.separator ?? options.separator ?? ', or ');
  }

  return { source, reads: bindings.reads(), test, evaluate, explain, failures };
}

/** Rules come from configuration and spreadsheets, where a cell may be empty or hold a number. */
function textOf(source: unknown): string {
  if (typeof source === 'string') return source;
  const found = source === null ? 'null' : typeof source;
  throw new RuleError('syntax', `A rule must be a string, not ${found}.`, { source: '', start: 0, end: 0 });
}
