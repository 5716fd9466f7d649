import { hasOwn } from '../wire/index.js';
import type { TestOperator } from './syntax.js';
import type { RuleValue } from './vocabulary.js';

/** What a test asks for, with any `not` folded in. `true` and `false` are for a name that stands alone. */
export type Demand = TestOperator | 'not in' | 'not between' | 'true' | 'false';

/** A test that a subject failed. */
export interface FailedTest {
  /** The value, set or function that was tested. A calculation has no name. */
  readonly name: string | undefined;
  /** The thing tested, as the rule writes it. */
  readonly text: string;
  readonly operator: Demand;
  readonly actual: RuleValue;
  /** The values on the other side of the operator. */
  readonly expected: readonly RuleValue[];
  /** A function's arguments, or the values in a set's clauses. */
  readonly args: readonly RuleValue[];
}

/**
 * Text in which `{0}`, `{1}`… are the expected values followed by the arguments, `{expected}` lists the expected
 * values and `{actual}` is what the subject has. Or a function, for plurals and look-ups.
 */
export type MessageTemplate = string | ((test: FailedTest) => string);

/** How a failed rule explains itself, in one language. */
export interface Wording {
  /** Templates by name, then by operator. */
  messages?: Readonly<Record<string, Readonly<Partial<Record<Demand, MessageTemplate>>>>>;
  /** For tests with no template. Left out: an English sentence that shows the test and its values. */
  defaultMessage?: MessageTemplate;
  /** What stands between alternatives; `", or "` if left out. */
  separator?: string;
}

const PHRASES: Record<Demand, string> = {
  '==': 'be',
  '!=': 'not be',
  '<': 'be less than',
  '<=': 'be at most',
  '>': 'be more than',
  '>=': 'be at least',
  in: 'be one of',
  'not in': 'be none of',
  between: 'be between',
  'not between': 'not be between',
  true: 'be true',
  false: 'be false',
};

/** The message for a failed test, from the first wording that has one. */
export function messageFor(test: FailedTest, preferred: Wording | undefined, usual: Wording): string {
  const { name, operator } = test;
  const registeredIn = ({ messages = {} }: Wording = {}) =>
    name !== undefined && hasOwn(messages, name) ? messages[name]?.[operator] : undefined;
  const template =
    registeredIn(preferred) ?? preferred?.defaultMessage ?? registeredIn(usual) ?? usual.defaultMessage ?? inEnglish;
  return typeof template === 'string' ? fill(template, test) : template(test);
}

function fill(template: string, { actual, expected, args }: FailedTest): string {
  const numbered = [...expected, ...args];
  return template.replace(/\{(\d+|actual|expected)\}/g, (placeholder, key: string) => {
    if (key === 'expected') return expected.join(', ');
    return String(key === 'actual' ? actual : (numbered[Number(key)] ?? placeholder));
  });
}

function inEnglish({ text, operator, actual, expected }: FailedTest): string {
  const demand = `${text} must ${PHRASES[operator]}`;
  if (expected.length === 0) return demand;
  const show = (value: RuleValue) => (typeof value === 'string' ? JSON.stringify(value) : String(value));
  return `${demand} ${expected.map(show).join(operator.endsWith('between') ? ' and ' : ', ')} (it is ${show(actual)})`;
}
