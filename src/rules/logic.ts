import type { Compiled } from './program.js';
import type { Expression } from './syntax.js';

/** A test, and where each of its answers leads: to another test, or to the answer of the whole. */
interface TestNode<Subject> {
  readonly test: Compiled<Subject, boolean>;
  readonly ifTrue: Next<Subject>;
  readonly ifFalse: Next<Subject>;
}
type Next<Subject> = TestNode<Subject> | boolean;

/** Compiled tests that are not linked yet. Given where each answer leads, it links them and gives the first. */
type UnlinkedTests<Subject> = (ifTrue: Next<Subject>, ifFalse: Next<Subject>) => Next<Subject>;

/**
 * Compiles `and`, `or` and `not` to jumps between tests. They stay out of the generated source, because a table of
 * rules combines a few shapes of test in thousands of ways, and the engine optimises only source that runs often.
 */
export function joinTests<Subject>(
  condition: Expression,
  compileTest: (node: Expression) => Compiled<Subject, boolean>,
): Compiled<Subject, boolean> {
  function wiringOf(node: Expression): UnlinkedTests<Subject> {
    if (node.kind === 'not') {
      const operand = wiringOf(node.operand);
      return (ifTrue, ifFalse) => operand(ifFalse, ifTrue);
    }
    if (node.kind === 'and' || node.kind === 'or') {
      const sides = node.sides.map(wiringOf);
      return node.kind === 'and'
        ? (ifTrue, ifFalse) => sides.reduceRight((next, side) => side(next, ifFalse), ifTrue)
        : (ifTrue, ifFalse) => sides.reduceRight((next, side) => side(ifTrue, next), ifFalse);
    }
    const test = compileTest(node);
    return (ifTrue, ifFalse) => ({ test, ifTrue, ifFalse });
  }

  const first = wiringOf(condition)(true, false);
  return (subject) => {
    let next = first;
    while (typeof next !== 'boolean') next = next.test(subject) ? next.ifTrue : next.ifFalse;
    return next;
  };
}
