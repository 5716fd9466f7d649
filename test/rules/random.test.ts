import fc from 'fast-check';
import { compileRule, RuleError } from 'realmgate/rules';
import { expect, test } from 'vitest';

// Each random expression carries its text and a plain BigInt evaluator of its own. `level` is how tightly the text
// binds, so brackets appear only where the grammar needs them and precedence is tested too.
const [OR, AND, NOT, TEST, SUM, TERM, NEG, POW, ATOM] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const at = (level, node) => (node.level >= level ? node.text : `(${node.text})`);
const wrap = (value) => BigInt.asIntN(64, value);

function power(base, exponent) {
  if (exponent < 0n) return 1n / base ** (2n - (exponent & 1n));
  return [...exponent.toString(2)].reduce((result, bit) => wrap(result * result * (bit === '1' ? base : 1n)), 1n);
}

const ARITHMETIC = [
  ['+', SUM, (a, b) => a + b],
  ['-', SUM, (a, b) => a - b],
  ['*', TERM, (a, b) => a * b],
  ['/', TERM, (a, b) => a / b],
  ['%', TERM, (a, b) => a % b],
  ['^', POW, power],
];
const COMPARISONS = [
  ['==', (a, b) => a === b],
  ['!=', (a, b) => a !== b],
  ['<', (a, b) => a < b],
  ['<=', (a, b) => a <= b],
  ['>', (a, b) => a > b],
  ['>=', (a, b) => a >= b],
];

const edge = fc.constantFrom(2n ** 31n, 2n ** 32n, 94_906_266n, 3_037_000_500n, 2n ** 53n, 2n ** 62n, 2n ** 63n);
const integer = fc.oneof(
  fc.bigInt(-4n, 9n),
  fc.tuple(edge, fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n)).map(([near, by, sign]) => wrap((near + by) * sign)),
  fc.bigInt(-(2n ** 53n), 2n ** 53n),
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
);
const literal = integer
  .map((value) => (value < 0n ? ~value : value))
  .map((value) => ({ level: ATOM, text: String(value), run: () => value }));
const name = fc.constantFrom('a', 'b', 'c').map((text) => ({ level: ATOM, text, run: (subject) => subject[text] }));

const { expression } = fc.letrec((tie) => {
  const any = tie('expression');
  const check = fc.oneof(
    fc.tuple(fc.constantFrom(...COMPARISONS), any).map(([[sign, compare], right]) => ({
      text: `${sign} ${at(SUM, right)}`,
      run: (left, s) => compare(left, right.run(s)),
    })),
    fc.oneof(fc.array(any, { minLength: 1, maxLength: 3 }), fc.array(literal, { minLength: 17 })).map((options) => ({
      text: `in (${options.map((option) => at(SUM, option)).join(', ')})`,
      run: (left, s) => options.some((option) => left === option.run(s)),
    })),
    fc.tuple(any, any).map(([low, high]) => ({
      text: `between (${at(SUM, low)}, ${at(SUM, high)})`,
      run: (left, s) => left >= low.run(s) && left <= high.run(s),
    })),
  );
  const arithmetic = fc.tuple(fc.constantFrom(...ARITHMETIC), any, any).map(([[sign, level, apply], a, b]) => ({
    level,
    text: `${at(level, a)} ${sign} ${at(level + 1, b)}`,
    run: (s) => wrap(apply(a.run(s), b.run(s))),
  }));
  const logic = fc.tuple(fc.constantFrom(['and', AND, 'every'], ['||', OR, 'some']), any, any);
  return {
    expression: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.oneof(literal, name),
      { arbitrary: arithmetic, weight: 7 },
      any.map((a) => ({ level: NEG, text: `-${at(NEG, a)}`, run: (s) => wrap(-a.run(s)) })),
      any.map((a) => ({ level: NOT, text: `not ${at(NOT, a)}`, run: (s) => BigInt(!a.run(s)) })),
      logic.map(([[word, level, method], ...sides]) => ({
        level,
        text: sides.map((side) => at(level, side)).join(` ${word} `),
        run: (s) => BigInt(sides[method]((side) => side.run(s))),
      })),
      fc.tuple(any, check).map(([left, { text, run }]) => ({
        level: TEST,
        text: `${at(SUM, left)} ${text}`,
        run: (s) => BigInt(run(left.run(s), s)),
      })),
      check.map(({ text, run }) => ({
        level: ATOM,
        text: `[bag, a ${text}]`,
        run: (s) => s.bag.reduce((sum, row) => (run(row.a, s) ? wrap(sum + row.count) : sum), 0n),
      })),
      any.map((a) => ({ level: ATOM, text: `{flip, ${at(SUM, a)}}`, run: (s) => ~a.run(s) })),
    ),
  };
});

const bag = fc.array(fc.record({ a: integer, count: integer }), { maxLength: 3 });
const subject = fc.record({ a: integer, b: integer, c: integer, bag });
const asNumberIfExact = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
const vocabulary = {
  values: { a: (s) => s.a, b: (s) => asNumberIfExact(s.b), c: (s) => asNumberIfExact(s.c) },
  sets: { bag: { rows: (s) => s.bag, fields: { a: (row) => asNumberIfExact(row.a) }, count: (row) => row.count } },
  functions: { flip: (_, value) => ~value },
};

function outcome(run, failure) {
  try {
    return run();
  } catch (error) {
    if (error instanceof failure) return error.kind ?? 'arithmetic';
    throw error;
  }
}

test('random expressions evaluate, test and explain as a plain BigInt evaluator says', () => {
  const agrees = fc.property(expression, fc.array(subject, { minLength: 3, maxLength: 3 }), (random, subjects) => {
    const rule = compileRule(random.text, vocabulary);
    for (const s of subjects) {
      const value = outcome(() => random.run(s), RangeError);
      const passes = value === 'arithmetic' ? value : value !== 0n;
      const answers = [() => rule.evaluate(s), () => rule.test(s), () => rule.explain(s) === undefined];
      expect(answers.map((answer) => outcome(answer, RuleError))).toEqual([value, passes, passes]);
    }
  });
  fc.assert(agrees, { seed: 64, numRuns: 2000 });
});

test('every operator is exact at the edges of 32, 53 and 64 bits', () => {
  for (const [sign, , apply] of ARITHMETIC) {
    const { evaluate } = compileRule(`b ${sign} c`, vocabulary);
    const agrees = fc.property(integer, integer, (b, c) => {
      expect(outcome(() => evaluate({ b, c }), RuleError)).toBe(outcome(() => wrap(apply(b, c)), RangeError));
    });
    fc.assert(agrees, { seed: 53, numRuns: 3000 });
  }
});

test('any jumble of tokens compiles or is refused with a place inside the text', () => {
  const token = fc.constantFrom(
    ...`a bag flip 1 'x' ' ( ) [ ] { } , - ^ > == not and in between 【 \\ \` \${`.split(' '),
  );
  const isHandled = fc.property(fc.array(token, { maxLength: 7 }), (tokens) => {
    const source = tokens.join(' ');
    try {
      expect(compileRule(source, vocabulary).source).toBe(source);
    } catch (error) {
      expect(error).toBeInstanceOf(RuleError);
      expect(error.position + error.length).toBeLessThanOrEqual(source.length);
    }
  });
  fc.assert(isHandled, { seed: 7, numRuns: 3000 });
});
