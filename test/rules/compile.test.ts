import { compileRule, RULE_LIMITS, RuleError } from 'realmgate/rules';
import { describe, expect, test, vi } from 'vitest';
import { RealmgateError } from '../../src/wire/index.js';

const vocabulary = {
  values: { level: (hero) => hero.level, job: (hero) => hero.job, 等级: (hero) => hero.level },
  sets: { pets: { rows: (hero) => hero.pets, fields: { level: (pet) => pet.level }, count: (pet) => pet.count } },
  functions: { echo: (_, value) => value },
};
const hero = { level: 7, job: 'bard', pets: [3, 9].map((level) => ({ level, count: 2 })) };
const compile = (source, more = {}) => compileRule(source, { ...vocabulary, ...more });
const valueOf = (source, subject = {}) => compile(source).evaluate({ ...hero, ...subject });

function errorOf(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
}

describe('text', () => {
  test.each([
    ['【pets，level》＝9】＝＝2', 1n],
    ['\ufeff\u00a0level\u3000BETWEEN （7，8）\r\n', 1n],
    [`job in (‘bard', “monk”)`, 1n],
    ['等级 * 2', 14n],
    ['"it’s （fine）"', 'it’s （fine）'],
    ['2 ^ --3 ^ 2', 64n],
    ['[pets, level > level]', 2n],
  ])('reads %j as designers mean it', (source, value) => expect(valueOf(source)).toBe(value));

  test('keeps strings and registered names out of the generated code', () => {
    const text = '"); throw 1; // `${1}` \\ \u2028 */';
    expect(valueOf(`{echo, '${text}'}`)).toBe(text);
    const values = Object.fromEntries(['subject', 'c0', 'v0', 'class', 'a.b.', text].map((name) => [name, () => 1]));
    expect(compile('subject + c0 + v0 + class + a.b.', { values }).evaluate(hero)).toBe(5n);
  });
});

describe('errors at compile time', () => {
  test('have a code, a kind, a place, a caret and a suggestion', () => {
    const error = errorOf(() => compile('level > 1 and\r\n  levle < 9'));
    expect(error).toBeInstanceOf(RealmgateError);
    expect(error).toMatchObject({ code: 'rule', kind: 'unknown-name', position: 17, length: 5, line: 2, column: 3 });
    expect(error.message).toBe(
      'Unknown value "levle". Did you mean "level"? (line 2, column 3)\n    levle < 9\n    ^^^^^',
    );
  });

  test('place the caret by the columns that wide characters take', () => {
    expect(errorOf(() => compile('等级》x')).message).toMatch(/\n {2}等级》x\n {8}\^$/);
  });

  test('show only the neighbourhood in a long line, and no control characters', () => {
    const { message } = errorOf(() => compile(`${'1 + '.repeat(900)}\u001b[2J${' + 1'.repeat(900)}`));
    expect(message).toContain('U+001B');
    expect(message).not.toContain('\u001b');
    expect(message.length).toBeLessThan(300);
  });

  test.each([
    ['level = 3', 'syntax', 'Did you mean "=="?'],
    ['level ＞ 3', 'syntax', 'Did you mean ">"?'],
    ['level > 1.5', 'syntax', 'are whole'],
    ['1 < level < 9', 'syntax', 'Join them with "and"'],
    ['(level > 1', 'syntax', 'Expected ")", but the rule ends'],
    ['level between (1)', 'syntax', 'two bounds'],
    ['[pets, level]', 'syntax', 'Expected a test'],
    ["job == 'bard", 'syntax', 'no closing'],
    ['9223372036854775808', 'syntax', 'The largest number'],
    [' ', 'syntax', 'empty'],
    [null, 'syntax', 'must be a string, not null'],
    ['LEVEL', 'unknown-name', 'Did you mean "level"?'],
    ['pets > 1', 'unknown-name', 'write [pets]'],
    ['level == true', 'unknown-name', 'Write 1 for true'],
    ['[pet]', 'unknown-name', 'Did you mean "pets"?'],
    ['[pets, lvel > 1]', 'unknown-name', 'Unknown pets field "lvel". Did you mean "level"?'],
    ['0 and {eco}', 'unknown-name', 'Did you mean "echo"?'],
    ["0 and level > 'a'", 'type', 'is a string where a number is needed'],
    ["job in ('a', 1)", 'type', 'is a number where a string is needed'],
  ])('name the cause in %j', (source, kind, reason) => {
    expect(errorOf(() => compile(source))).toMatchObject({ kind, reason: expect.stringContaining(reason) });
  });

  test.each(['constructor', '[constructor]', '{toString}', '[pets, valueOf > 0]', 'level.constructor', 'globalThis'])(
    'keep %s out of reach',
    (source) => expect(errorOf(() => compile(source)).kind).toBe('unknown-name'),
  );

  test('come from left to right, as do the names that a rule reads', () => {
    expect(compile('not (job or (level and 等级) + 1)').reads.values).toEqual(['job', 'level', '等级']);
    expect(() => compile('first and second or third')).toThrow('Unknown value "first"');
  });

  test('report a registration that is no function', () => {
    expect(() => compile('level', { values: { level: 7 } })).toThrow('registered for "level" must be a function');
  });
});

describe('what the host gives', () => {
  test('counts a boolean as 1 or 0', () => {
    expect([true, false].map((level) => valueOf('level + 1', { level }))).toEqual([2n, 1n]);
  });

  test.each([
    [1.5, 'gave 1.5'],
    [NaN, 'gave NaN'],
    [Infinity, 'gave Infinity'],
    [null, 'gave null'],
    [undefined, 'gave undefined'],
    [[1], 'gave an array'],
    [new Date(), 'gave an object'],
    [Promise.resolve(1), 'gave a promise'],
    [2 ** 53, 'give a bigint'],
    [2n ** 63n, 'does not fit'],
  ])('refuses %s wherever it turns up', (bad, reason) => {
    const uses = [
      ...['level', 'not level', 'level != 1', "level != 'a'", 'level != job'].map((source) => [source, { level: bad }]),
      ['[pets, level < 1]', { pets: [{ level: bad }] }],
      ['[pets]', { pets: [{ count: bad }] }],
    ];
    for (const [source, subject] of uses) {
      const error = errorOf(() => valueOf(source, subject));
      expect(error).toMatchObject({ kind: 'type', reason: expect.stringContaining(reason) });
    }
    expect(() => compile('{f}', { functions: { f: () => bad } }).test(hero)).toThrow(reason);
  });

  test.each(['job', "'a'", 'job > 1', 'job != 1', "level != '7'", 'job != level', 'level in (job)'])(
    'never mixes strings and numbers in %s',
    (source) => expect(errorOf(() => compile(source).test(hero)).kind).toBe('type'),
  );

  test('takes any iterable as rows, and nothing else', () => {
    expect(valueOf('[pets]', { pets: new Set(hero.pets) })).toBe(4n);
    for (const pets of [undefined, {}, 'cat']) expect(() => valueOf('[pets]', { pets })).toThrow('rows are needed');
  });

  test("lets a reader's own error through", () => {
    expect(errorOf(() => compile('level').test(null))).toBeInstanceOf(TypeError);
  });

  test('points at the division that was by zero', () => {
    const error = errorOf(() => valueOf('8 / level / (level - 7)'));
    expect(error).toMatchObject({ kind: 'arithmetic', position: 10, length: 13 });
  });
});

describe('families of names', () => {
  test('are resolved once a name, at compile time, after the table', () => {
    const resolveValue = vi.fn((name) => (name.startsWith('claims.') ? () => name.length : undefined));
    const rule = compile('claims.a + claims.a + level < 0', { resolveValue });
    expect(resolveValue.mock.calls).toEqual([['claims.a']]);
    expect(rule.failures(hero)[0].actual).toBe(23n);
    expect(resolveValue).toHaveBeenCalledOnce();
  });

  test('work for sets, fields and functions', () => {
    const rule = compileRule('[pets, level > {three}]', {
      resolveSet: (name) => ({ rows: (subject) => subject[name], resolveField: (field) => (row) => row[field] }),
      resolveFunction: () => () => 3,
    });
    expect(rule.evaluate(hero)).toBe(1n);
  });

  test('leave a name unknown when the resolver declines it', () => {
    const family = { resolveValue: () => undefined, suggestions: ['bag.gold'] };
    expect(() => compile('bag.glod', family)).toThrow('Did you mean "bag.gold"?');
  });

  test('are listed among what a rule reads, even in a branch that never runs', () => {
    const rule = compile('1 or [pets, level > {echo, a.b}] or job == job', { resolveValue: () => () => 1 });
    expect(rule.reads).toEqual({ values: ['a.b', 'job'], sets: ['pets'], functions: ['echo'] });
  });
});

describe('limits', () => {
  test.each([
    ['(', ')'],
    ['not ', ''],
    ['-', ''],
    ['{echo, ', '}'],
    ['[pets, level in (1) , level > ', ']'],
  ])('allow deep nesting of %j up to the cap, and no more', (open, close) => {
    const nest = (depth) => `${open.repeat(depth)}level${close.repeat(depth)}`;
    expect(() => compile(nest(RULE_LIMITS.nesting - 1)).explain(hero)).not.toThrow();
    expect(() => compile(nest(RULE_LIMITS.nesting + 1))).toThrow('nested more than 100 levels');
    expect(errorOf(() => compile(nest(30_000)))).toBeInstanceOf(RuleError);
  });

  test.each([
    ['0', '+1', '', (times) => BigInt(times)],
    ['0', '||1>2', '', () => 0n],
    ['level in (0', ',1', ',7)', () => 1n],
    ['level in (0', ',-1', ',7)', () => 1n],
    ['{echo,5', ',1', '}', () => 5n],
    ['0', '+[pets]', '', (times) => BigInt(times * 4)],
  ])('allow %j followed by %j up to the full length', (head, part, tail, value) => {
    const times = Math.floor((RULE_LIMITS.length - head.length - tail.length) / part.length);
    expect(valueOf(head + part.repeat(times) + tail)).toBe(value(times));
    expect(() => compile(head + part.repeat(times + 1) + tail)).toThrow('the limit is 65536');
  });

  test('walk each nested set once, not once for every outer row', () => {
    const rows = vi.fn((subject) => subject.pets);
    const sets = { pets: { ...vocabulary.sets.pets, rows } };
    compile(`${'[pets, level > '.repeat(10)}0${']'.repeat(10)}`, { sets }).test(hero);
    expect(rows).toHaveBeenCalledTimes(10);
  });
});
