import type { Int } from './int64.js';
import type { TextRange } from './rule-error.js';

export const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='] as const;
export type TestOperator = (typeof COMPARISONS)[number] | 'in' | 'between';
export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '^';

export interface Name {
  readonly name: string;
  readonly place: TextRange;
}

/** What follows the thing tested: `> 10`, `in (1, 2)` or `between (1, 2)`. */
export interface Test {
  readonly operator: TestOperator;
  readonly operands: readonly Expression[];
}

export interface Clause extends Test {
  readonly field: Name;
}

export interface Step {
  readonly operator: ArithmeticOperator;
  readonly operand: Expression;
  readonly place: TextRange;
}

/** Runs of `and`, `or` and arithmetic are flat lists, so that a tree is deep only where its text is nested. */
export type Expression = { readonly place: TextRange } & (
  | { readonly kind: 'literal'; readonly value: Int | string }
  | { readonly kind: 'value'; readonly target: Name }
  | { readonly kind: 'set'; readonly target: Name; readonly clauses: readonly Clause[] }
  | { readonly kind: 'call'; readonly target: Name; readonly args: readonly Expression[] }
  | { readonly kind: 'not' | 'negate'; readonly operand: Expression }
  | { readonly kind: 'and' | 'or'; readonly sides: readonly Expression[] }
  | { readonly kind: 'arithmetic'; readonly first: Expression; readonly steps: readonly Step[] }
  | ({ readonly kind: 'test'; readonly left: Expression } & Test)
);
