import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runRules } from '../rules/command.js';
import { scratch } from '../support/scratch.js';

const hero = `{
\t"id": 9007199254740993, "job": "法师", "guild": { "rank": 2 }, "speed": 1.5, "title": null,
\t"bag": [{ "gem": { "cut": 3 }, "$count": 9223372036854775806 }, { "gem": { "cut": 1 } }], "mail": [],
\t"isopen": ["arena", 4], "kills": { "wolf": { "3": 12 } }, "claims": { "beta": true }, "__proto__": { "x": 1 }
}`;
const evaluate = (rule, subject = hero, ...more) => runRules('eval', '--subject', subject, ...more, '--', rule);

test.each([
  ['id', '9007199254740993'],
  ['-guild.rank', '-2'],
  ['job', '"法师"'],
  ['[bag]', '9223372036854775807'],
  ['[bag, gem.cut < 2]', '1'],
  ['[mail, anything > 1] + [isopen]', '2'],
  ["{isopen, 'arena'} + {isopen, 4} + {isopen, 'shop'}", '2'],
  ["{kills, 'wolf', 3}", '12'],
  ['claims.beta + claims.missing', '1'],
  ['id == 9007199254740992', '0\nid must be 9007199254740992 (it is 9007199254740993)'],
])('eval prints the outcome of %s', async (rule, output) => expect(await evaluate(rule)).toBe(output));

test('eval needs no subject', async () => expect(await runRules('eval', '3 ^ 39')).toBe('4052555153018976267'));

test('eval prints JSON on request', async () => {
  expect(JSON.parse(await evaluate('guild.rank > 2', hero, '--json'))).toEqual({
    value: '0',
    type: 'number',
    passed: false,
    explanation: 'guild.rank must be more than 2 (it is 2)',
  });
  expect(JSON.parse(await evaluate('job', hero, '--json'))).toEqual({ value: '法师', type: 'string' });
});

test('eval reads a file with any line end, and refuses one that is not UTF-8', async () => {
  const file = join(scratch(), 'hero.json');
  for (const lineEnd of ['\r\n', '\r']) {
    writeFileSync(file, `\ufeff${hero.replaceAll('\n', lineEnd)}`);
    expect(await evaluate("job == '法师'", file)).toBe('1');
  }
  writeFileSync(file, Buffer.from('{"job": "\xb7\xa8"}', 'latin1'));
  await expect(evaluate('job', file)).rejects.toThrow('not UTF-8');
});

test('eval reads standard input', async () => {
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(hero)]));
  onTestFinished(() => stdin.mockRestore());
  expect(await evaluate('guild.rank', '-')).toBe('2');
});

test.each([
  ['guild.rnak', hero, 'rule', 'Did you mean "guild.rank"?'],
  ['x', hero, 'rule', 'Unknown value "x"'],
  ['[bag, gem.cat > 1]', hero, 'rule', 'Did you mean "gem.cut"?'],
  ['speed > 1', hero, 'rule', 'gave 1.5'],
  ['title', hero, 'rule', 'gave null'],
  ["{kills, 'bear'}", hero, 'rule', 'gave undefined'],
  ['id', '{"id": 9223372036854775808}', 'rule', 'does not fit'],
  ['1', '{"id": 1', 'invalid', 'line 1'],
  ['1', '[1]', 'invalid', 'must be a JSON object'],
  ['1', '{"a.b": 1, "a": {"b": 2}}', 'invalid', '"a.b" twice'],
  ['1', 'no-such-file.json', 'invalid', 'no-such-file.json'],
])('eval names the cause of failure %#', async (rule, subject, code, cause) => {
  await expect(evaluate(rule, subject)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
});
