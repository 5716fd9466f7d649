import { generateTest, generateValue } from './generate.js';
import { widen } from './inputs.js';
import type { Demand, FailedTest } from './messages.js';
import { RuleError, textAt } from './rule-error.js';
import type { Expression, TestOperator } from './syntax.js';
import type { Bindings, RuleValue } from './vocabulary.js';

const NEGATED: Record<TestOperator, Demand> = {
  '==': '!=',
  '!=': '==',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  in: 'not in',
  between: 'not between',
};
const MIRRORED: Partial<Record<TestOperator, TestOperator>> = {
  '==': '==',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};

type Search<Subject> = (subject: Subject) => FailedTest[];

/**
 * Compiles a search for the tests that keep `node` from being `wanted`. They are alternatives: the first false test of
 * an `and`, and all sides of a false `or`. It finds none if the subject passes.
 */
export function generateSearch<Subject>(node: Expression, bindings: Bindings<Subject>, wanted = true): Search<Subject> {
  if (node.kind === 'not') return generateSearch(node.operand, bindings, !wanted);
  if (node.kind === 'and' || node.kind === 'or') {
    const sides = node.sides.map((side) => generateSearch(side, bindings, wanted));
    // Under `not`, the two swap their parts.
    return (node.kind === 'and') === wanted ? needingAll(sides) : needingAny(sides);
  }
  const test = generateTest(node, bindings);
  let describe: ((subject: Subject) => FailedTest) | undefined;
  return (subject) => (test(subject) === wanted ? [] : [(describe ??= describer(node, bindings, wanted))(subject)]);
}

function needingAll<Subject>(sides: Search<Subject>[]): Search<Subject> {
  return (subject) => {
    for (const side of sides) {
      const failed = side(subject);
      if (failed.length > 0) return failed;
    }
    return [];
  };
}

function needingAny<Subject>(sides: Search<Subject>[]): Search<Subject> {
  return (subject) => {
    const alternatives: FailedTest[] = [];
    for (const side of sides) {
      const failed = side(subject);
      if (failed.length === 0) return failed;
      alternatives.push(...failed);
    }
    return alternatives;
  };
}

function describer<Subject>(node: Expression, bindings: Bindings<Subject>, wanted: boolean) {
  const { left, operator, operands } = demandOf(node, wanted);
  const name = 'target' in left ? left.target.name : undefined;
  const text = textAt(left.place);
  const actual = shown(left, bindings);
  const expected = operands.map((operand) => shown(operand, bindings));
  const args = argumentsOf(left).map((arg) => shown(arg, bindings));
  return (subject: Subject): FailedTest => ({
    name,
    text,
    operator,
    actual: actual(subject),
    expected: expected.map((read) => read(subject)),
    args: args.map((read) => read(subject)),
  });
}

/** Puts a test in the form that templates are registered for: `10 <= level` and `not level < 10` are `level >= 10`. */
function demandOf(
  node: Expression,
  wanted: boolean,
): { left: Expression; operator: Demand; operands: readonly Expression[] } {
  if (node.kind !== 'test') return { left: node, operator: wanted ? 'true' : 'false', operands: [] };
  const { left, operator, operands } = node;
  const [right] = operands;
  const mirrored = MIRRORED[operator];
  if (mirrored && right && 'target' in right && !('target' in left)) {
    return demandOf({ ...node, left: right, operator: mirrored, operands: [left] }, wanted);
  }
  return { left, operator: wanted ? operator : NEGATED[operator], operands };
}

function argumentsOf(node: Expression): readonly Expression[] {
  if (node.kind === 'set') return node.clauses.flatMap((clause) => clause.operands);
  return node.kind === 'call' ? node.args : [];
}

/** A test may have stopped before it reached an operand. If that one has no value, its text stands in. */
function shown<Subject>(node: Expression, bindings: Bindings<Subject>): (subject: Subject) => RuleValue {
  if (node.kind === 'literal') return () => widen(node.value);
  const evaluate = generateValue(node, bindings);
  return (subject) => {
    try {
      return evaluate(subject);
    } catch (error) {
      if (error instanceof RuleError) return textAt(node.place);
      throw error;
    }
  };
}
