import { lastOf } from '../wire/index.js';
import { fitsInt64, INT64_MAX, narrow } from './int64.js';
import { quote, RuleError, textAt, type TextRange } from './rule-error.js';
import { COMPARISONS } from './syntax.js';
import type { ArithmeticOperator, Clause, Expression, Name, Step, Test } from './syntax.js';
import { tokenize, type Token } from './tokens.js';

/** The most characters, and the most levels of brackets, `not` and `-`, that a rule may have. */
export const RULE_LIMITS = Object.freeze({ length: 65_536, nesting: 100 });

const TESTS = [...COMPARISONS, 'in', 'between'] as const;

/** Reads a rule's text, or throws a syntax error. */
export function parse(source: string): Expression {
  const { length } = RULE_LIMITS;
  if (source.length <= length) return new Parser(source).rule();
  const reason = `The rule has ${source.length} characters, and the limit is ${length}.`;
  throw new RuleError('syntax', reason, { source, start: length, end: length + 1 });
}

/** Recursive descent, with a method for each level of precedence from the loosest down. */
class Parser {
  private readonly tokens: Token[];
  private readonly end: Token;
  private index = 0;
  private depth = 0;

  constructor(source: string) {
    this.tokens = tokenize(source);
    const end = lastOf(this.tokens)?.end ?? 0;
    this.end = { kind: 'end', text: '', source, start: end, end };
  }

  rule(): Expression {
    if (this.tokens.length === 0) throw new RuleError('syntax', 'The rule is empty.', this.end);
    const rule = this.or();
    if (this.next !== this.end) throw this.expected('an operator or the end of the rule');
    return rule;
  }

  private or = (): Expression => this.logic('or', this.and);
  private and = (): Expression => this.logic('and', this.not);

  private not = (): Expression => {
    const from = this.next;
    if (this.take('not')) return { kind: 'not', operand: this.nested(this.not), place: this.since(from) };
    const left = this.sum();
    const test = this.test();
    return test ? { kind: 'test', left, ...test, place: this.since(from) } : left;
  };

  private sum = (): Expression => this.arithmetic(['+', '-'], this.term);
  private term = (): Expression => this.arithmetic(['*', '/', '%'], () => this.signed(this.power));
  private power = (): Expression => this.arithmetic(['^'], this.atom, () => this.signed(this.atom));

  private atom = (): Expression => {
    const from = this.next;
    if (from.kind === 'name') return { kind: 'value', target: this.name('a name'), place: from };
    if (from.kind === 'string' || from.kind === 'number') {
      this.index++;
      return { kind: 'literal', value: from.kind === 'string' ? from.text : numberOf(from), place: from };
    }
    if (this.take('(')) {
      const inner = this.nested(this.or);
      this.expect(')', '")"');
      return inner;
    }
    if (this.take('[')) {
      const target = this.name('the name of a set');
      return { kind: 'set', target, clauses: this.restOfList(this.clause, ']'), place: this.since(from) };
    }
    if (this.take('{')) {
      const target = this.name('the name of a function');
      return { kind: 'call', target, args: this.restOfList(this.sum, '}'), place: this.since(from) };
    }
    throw this.expected('a number, a name, a string or a bracket');
  };

  private clause = (): Clause => {
    const field = this.name('the name of a field');
    const test = this.test();
    if (!test) throw this.expected('a test, such as "> 10"');
    return { field, ...test };
  };

  private test(): Test | undefined {
    const from = this.next;
    const operator = this.take(...TESTS);
    if (!operator) return undefined;
    const operands = operator === 'in' || operator === 'between' ? this.list() : [this.sum()];
    if (operator === 'between' && operands.length !== 2) {
      throw new RuleError('syntax', '"between" takes two bounds, as in "between (1, 10)".', this.since(from));
    }
    const extra = this.next;
    if (this.take(...TESTS)) throw new RuleError('syntax', 'Tests do not chain. Join them with "and".', extra);
    return { operator, operands };
  }

  private logic(kind: 'and' | 'or', side: () => Expression): Expression {
    const from = this.next;
    const first = side();
    const sides = [first];
    while (this.take(kind)) sides.push(side());
    return sides.length === 1 ? first : { kind, sides, place: this.since(from) };
  }

  private arithmetic(operators: ArithmeticOperator[], head: () => Expression, tail = head): Expression {
    const from = this.next;
    const first = head();
    const steps: Step[] = [];
    for (;;) {
      const sign = this.next;
      const operator = this.take(...operators);
      if (!operator) return steps.length === 0 ? first : { kind: 'arithmetic', first, steps, place: this.since(from) };
      steps.push({ operator, operand: tail(), place: this.since(sign) });
    }
  }

  private signed(unsigned: () => Expression): Expression {
    const from = this.next;
    if (!this.take('-')) return unsigned();
    return { kind: 'negate', operand: this.nested(() => this.signed(unsigned)), place: this.since(from) };
  }

  private list(): Expression[] {
    this.expect('(', '"("');
    return [this.nested(this.sum), ...this.restOfList(this.sum, ')')];
  }

  private restOfList<T>(item: () => T, closer: string): T[] {
    const items: T[] = [];
    while (this.take(',')) items.push(this.nested(item));
    this.expect(closer, `"," or "${closer}"`);
    return items;
  }

  private name(wanted: string): Name {
    const token = this.next;
    if (token.kind !== 'name') throw this.expected(wanted);
    this.index++;
    return { name: token.text, place: token };
  }

  private nested<T>(read: () => T): T {
    if (++this.depth > RULE_LIMITS.nesting) {
      throw new RuleError('syntax', `The rule is nested more than ${RULE_LIMITS.nesting} levels deep.`, this.next);
    }
    const result = read();
    this.depth--;
    return result;
  }

  private get next(): Token {
    return this.tokens[this.index] ?? this.end;
  }

  private take<T extends string>(...symbols: T[]): T | undefined {
    const { kind, text } = this.next;
    const symbol = kind === 'symbol' ? symbols.find((candidate) => candidate === text) : undefined;
    if (symbol) this.index++;
    return symbol;
  }

  private expect(symbol: string, wanted: string): void {
    if (!this.take(symbol)) throw this.expected(wanted);
  }

  private expected(wanted: string): RuleError {
    const found = this.next === this.end ? 'the rule ends' : `found ${quote(textAt(this.next))}`;
    return new RuleError('syntax', `Expected ${wanted}, but ${found}.`, this.next);
  }

  private since({ source, start }: TextRange): TextRange {
    return { source, start, end: this.tokens[this.index - 1]?.end ?? start };
  }
}

function numberOf(token: Token) {
  if (token.text.includes('.')) throw new RuleError('syntax', 'Numbers in rules are whole.', token);
  const value = BigInt(token.text);
  if (!fitsInt64(value)) throw new RuleError('syntax', `The largest number is ${String(INT64_MAX)}.`, token);
  return narrow(value);
}
