import { equals, mismatch, toComparable, toInt, toRows, toScalar, toText, widen, type Scalar } from './inputs.js';
import { add, divide, multiply, power, remainder, subtract } from './int64.js';
import { joinTests } from './logic.js';
import { Program, type Compiled } from './program.js';
import { quote, RuleError, type TextRange } from './rule-error.js';
import type { Clause, Expression, Name, Test } from './syntax.js';
import type { Bindings, RuleValue } from './vocabulary.js';

/** A piece of JavaScript and what it gives. An `input` comes from the host and has not been checked yet. */
interface Code {
  readonly js: string;
  readonly type: 'number' | 'string' | 'boolean' | 'input';
  readonly place: TextRange;
  readonly literal?: Scalar;
}

/** Past this many literals, a look-up is quicker than comparing with each. */
const LONG_LIST = 16;

const ARITHMETIC = { '+': add, '-': subtract, '*': multiply, '/': divide, '%': remainder, '^': power };

const isLogic = ({ kind }: Expression) => kind === 'and' || kind === 'or' || kind === 'not';

/** Compiles a whole rule. A condition's value is 1 or 0, so it needs no second function. */
export function generateRule<Subject>(rule: Expression, bindings: Bindings<Subject>) {
  if (rule.kind === 'test' || isLogic(rule)) {
    const test = generateTest(rule, bindings);
    return { test, evaluate: (subject: Subject) => (test(subject) ? 1n : 0n) };
  }
  const evaluate = generateValue(rule, bindings);
  if (rule.kind !== 'literal') return { test: generateTest(rule, bindings), evaluate };
  // A lone string is a rule with a value, and a type error only when it is tested.
  return { test: () => toInt(rule.value, rule.place) !== 0, evaluate };
}

/** Compiles an expression to a function that says whether it is true. */
export function generateTest<Subject>(expression: Expression, bindings: Bindings<Subject>): Compiled<Subject, boolean> {
  if (isLogic(expression)) return joinTests(expression, (test) => generateTest(test, bindings));
  const writer = new ExpressionWriter(bindings);
  return writer.link<boolean>(() => writer.asBoolean(writer.write(expression)));
}

/** Compiles an expression to a function that gives its value. */
export function generateValue<Subject>(expression: Expression, bindings: Bindings<Subject>) {
  const writer = new ExpressionWriter(bindings);
  return writer.link<RuleValue>(() => writer.valueOf(expression));
}

/** Writes expressions as JavaScript. On the way it binds their names, and checks the types that the text reveals. */
class ExpressionWriter<Subject> {
  private readonly program = new Program();

  constructor(private readonly bindings: Bindings<Subject>) {}

  link<Result>(result: () => string): Compiled<Subject, Result> {
    return this.program.link<Result>(this.program.define(() => `return ${result()};`));
  }

  write(node: Expression): Code {
    const { program, bindings } = this;
    const code = (type: Code['type'], js: string): Code => ({ type, js, place: node.place });
    switch (node.kind) {
      case 'literal': {
        const literal = node.value;
        return { ...code(typeof literal === 'string' ? 'string' : 'number', program.constant(literal)), literal };
      }
      case 'value':
        return code('input', `${this.host(bindings.values.find(node.target), node.target)}(subject)`);
      case 'call': {
        const callee = this.host(bindings.functions.find(node.target), node.target);
        return code('input', `${callee}(${['subject', ...node.args.map((arg) => this.valueOf(arg))].join(', ')})`);
      }
      case 'set':
        return code('number', `${program.define(() => this.count(node.target, node.clauses))}(subject)`);
      case 'not':
      case 'and':
      case 'or':
        return code('boolean', program.call(generateTest(node, bindings), 'subject'));
      case 'negate':
        return code('number', program.call(subtract, '0', this.asNumber(this.write(node.operand))));
      case 'arithmetic': {
        const total = program.local();
        const first = this.asNumber(this.write(node.first));
        const steps = node.steps.map(({ operator, operand, place }) =>
          program.call(ARITHMETIC[operator], total, this.asNumber(this.write(operand)), program.constant(place)),
        );
        return code('number', `(${[first, ...steps].map((step) => `${total} = ${step}`).join(', ')})`);
      }
      case 'test': {
        const left = this.write(node.left);
        const operands = node.operands.map((operand) => this.write(operand));
        return code('boolean', this.test(left, node.operator, operands));
      }
    }
  }

  /** An expression's value in the form that the host sees. */
  valueOf(node: Expression): string {
    if (node.kind === 'literal') return this.program.constant(widen(node.value));
    return this.program.call(widen, this.asScalar(this.write(node)));
  }

  asBoolean(code: Code): string {
    return code.type === 'boolean' ? code.js : `(${this.asNumber(code)} !== 0)`;
  }

  private asNumber({ type, js, place }: Code): string {
    if (type === 'string') throw mismatch('number', place);
    if (type === 'input') return this.checked(toInt, js, place);
    return type === 'boolean' ? `(${js} ? 1 : 0)` : js;
  }

  private asString({ type, js, place }: Code): string {
    if (type === 'input') return this.checked(toText, js, place);
    if (type !== 'string') throw mismatch('string', place);
    return js;
  }

  private asScalar(code: Code): string {
    if (code.type === 'input') return this.checked(toScalar, code.js, code.place);
    return code.type === 'string' ? code.js : this.asNumber(code);
  }

  private checked(check: (input: unknown, place: TextRange) => unknown, js: string, place: TextRange): string {
    return this.program.call(check, js, this.program.constant(place));
  }

  private test(left: Code, operator: Test['operator'], operands: Code[]): string {
    if (operator === '==' || operator === 'in') return this.isAmong(left, operands);
    if (operator === '!=') return `!${this.isAmong(left, operands)}`;
    const held = this.program.local();
    const first = this.asNumber(left);
    const signs = operator === 'between' ? ['>=', '<='] : [operator];
    const bounds = operands.map((bound, index) => [held, signs[index], this.asNumber(bound)].join(' '));
    return `(${held} = ${first}, ${bounds.join(' && ')})`;
  }

  /** The first side whose type the text reveals sets the type of all. If there is none, each pair is checked. */
  private isAmong(left: Code, options: Code[]): string {
    const { program } = this;
    const type = [left, ...options].find((side) => side.type !== 'input')?.type;
    const convert = (side: Code) => {
      if (!type) return this.checked(toComparable, side.js, side.place);
      return type === 'string' ? this.asString(side) : this.asNumber(side);
    };
    const held = program.local();
    const first = convert(left);
    const matches = options.map((option) =>
      type
        ? `${held} === ${convert(option)}`
        : program.call(equals, held, convert(option), program.constant(option.place)),
    );
    if (options.length > LONG_LIST && options.every(({ literal }) => literal !== undefined)) {
      return `${program.constant(new Set(options.map(({ literal }) => literal)))}.has(${first})`;
    }
    return `(${held} = ${first}, ${matches.join(' || ')})`;
  }

  /** The body of a function that counts the rows of a set. */
  private count(target: Name, clauses: readonly Clause[]): string {
    const { program, bindings } = this;
    const set = bindings.sets.find(target);
    const tests = clauses.map(({ field, operator, operands }) => {
      const js = `${this.host(bindings.fieldsOf(target).find(field), field)}(row)`;
      const others = operands.map((operand) => this.once(operand));
      return this.test({ type: 'input', js, place: field.place }, operator, others);
    });
    const rows = this.checked(toRows, `${program.constant(set)}.rows(subject)`, target.place);
    const count = set.count ? this.checked(toInt, `${this.host(set.count, target)}(row)`, target.place) : '1';
    const passes = tests.join(' && ') || 'true';
    return `let sum = 0; for (row of ${rows}) if (${passes}) sum = ${program.call(add, 'sum', count)}; return sum;`;
  }

  /** A clause's operand cannot see the row, so it is computed once. Nested sets would otherwise multiply their cost. */
  private once(operand: Expression): Code {
    const code = this.write(operand);
    return operand.kind === 'literal' ? code : { ...code, js: `(${this.program.local()} ??= ${code.js})` };
  }

  private host(registered: unknown, { name, place }: Name): string {
    if (typeof registered === 'function') return this.program.constant(registered);
    throw new RuleError('type', `What is registered for ${quote(name)} must be a function.`, place);
  }
}
