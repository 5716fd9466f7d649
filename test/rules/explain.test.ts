import { compileRule } from 'realmgate/rules';
import { expect, test } from 'vitest';

const vocabulary = {
  values: { level: () => 7, vip: () => 1, job: () => 'bard', nick: () => '{0} $&', constructor: () => 0 },
  sets: { bag: { rows: () => [5, 5, 6], fields: { id: (id) => id } } },
  functions: { isopen: () => false, kills: () => 2 },
};
const messages = {
  level: { '>=': 'Reach level {0}', between: 'For levels {0} to {1}', '<': 'Too late from level {0}' },
  vip: { '>=': ({ expected, actual }) => `${expected[0] - actual} more VIP ranks` },
  job: { in: 'For {expected} only, not {actual}' },
  nick: { '==': '{actual} is not {0} {9}' },
  bag: { '>=': 'Bring {0} of item {1}' },
  isopen: { true: 'Unlock {0}' },
  kills: { '>': 'Kill more than {0} {1}' },
};
const explain = (source, wording = {}) => compileRule(source, { ...vocabulary, ...wording }).explain();

test.each([
  ['level >= 5', undefined],
  ['level >= 10 or vip >= 1', undefined],
  ['vip >= 1 and level >= 10 and 1 / 0', 'Reach level 10'],
  ['level >= 10 or vip >= 3', 'Reach level 10, or 2 more VIP ranks'],
  ['level >= 9 and vip >= 9 or (vip >= 1 and level >= 20)', 'Reach level 9, or Reach level 20'],
  ['level >= 9 and vip or level >= 9 and job == job', 'Reach level 9'],
  ['level >= vip * 30', 'Reach level 30'],
  ['10 <= level', 'Reach level 10'],
  ['not level < 10', 'Reach level 10'],
  ['not 10 > level', 'Reach level 10'],
  ['not (level < 5 or level < 10 or level < 20)', 'Reach level 10'],
  ['not (level < 10 and level >= 2)', 'Reach level 10, or Too late from level 2'],
  ['level between (10, 20)', 'For levels 10 to 20'],
  ['level between (10, 1 / 0)', 'For levels 10 to 1 / 0'],
  ["job in ('monk', 'thief')", 'For monk, thief only, not bard'],
  ["nick == '{actual}'", '{0} $& is not {actual} {9}'],
  ['[bag, id == 5] >= 3', 'Bring 3 of item 5'],
  ["{isopen, 'arena'}", 'Unlock arena'],
  ["{kills, 'wolves'} > 4", 'Kill more than 4 wolves'],
])('templates explain %s', (source, text) => expect(explain(source, { messages })).toBe(text));

test.each([
  ['level > 10', 'level must be more than 10 (it is 7)'],
  ['level + vip == 3', 'level + vip must be 3 (it is 8)'],
  ["not job in ('bard', 'monk')", 'job must be none of "bard", "monk" (it is "bard")'],
  ['not level between (1, 9)', 'level must not be between 1 and 9 (it is 7)'],
  ['!vip', 'vip must be false'],
  ['constructor', 'constructor must be true'],
  ['[bag, id == 9]', '[bag, id == 9] must be true'],
])('a plain sentence explains %s where no template fits', (source, text) => {
  expect(explain(source, { messages })).toBe(text);
});

test('a default message keeps the tests without a template private', () => {
  const wording = { messages, defaultMessage: 'Ask for an invitation' };
  expect(explain("job == 'secret' or nick in ('a') or level >= 9", wording)).toBe(
    'Ask for an invitation, or Reach level 9',
  );
});

test("a wording given with the call comes before the rule's own", () => {
  const rule = compileRule('level >= 10 or vip >= 2', { ...vocabulary, messages });
  const chinese = { messages: { level: { '>=': '需要{0}级' } }, separator: '或' };
  expect(rule.explain(undefined, chinese)).toBe('需要10级或1 more VIP ranks');
  expect(rule.explain(undefined, { ...chinese, defaultMessage: '其他条件' })).toBe('需要10级或其他条件');
});

test('failures give each alternative as data', () => {
  expect(compileRule("{kills, 'rats'} > 2 ^ 62", { ...vocabulary, messages }).failures()).toEqual([
    {
      name: 'kills',
      text: "{kills, 'rats'}",
      operator: '>',
      actual: 2n,
      expected: [2n ** 62n],
      args: ['rats'],
      message: 'Kill more than 4611686018427387904 rats',
    },
  ]);
});

test('a rule that cannot be tested cannot be explained either', () => {
  expect(() => explain('level > 10 or job > 1')).toThrow('"job" is a string');
});
