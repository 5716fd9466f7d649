import { readFileSync } from 'node:fs';
import { compileRule, RULE_LIMITS } from 'realmgate/rules';
import { expect, test } from 'vitest';
import { runRules } from './command.js';

const page = readFileSync(new URL('../../docs/reference/rules.md', import.meta.url), 'utf8');
const blocks = (language) =>
  Array.from(page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);

/** Runs the examples as one script, in which `a; // → b` is an assertion. */
function runExamples() {
  const script = blocks('js')
    .join('')
    .replace(/^import .*/gm, '')
    .replace(/^(.*); \/\/ → (.*)$/gm, 'expect($1).toEqual($2);');
  return new Function('compileRule', 'expect', `${script}; return { vocabulary, player };`)(compileRule, expect);
}

test('the examples give the results that they show', () => {
  expect.assertions(page.split('// →').length - 1);
  runExamples();
});

test('the table of the language is true', () => {
  const { vocabulary, player } = runExamples();
  const rows = [...page.matchAll(/\| `([^`]+)` +\| `(-?\d+)` +\|$/gm)];
  expect(rows).toHaveLength(12);
  for (const [, source, value] of rows) expect(compileRule(source, vocabulary).evaluate(player)).toBe(BigInt(value));
});

test('the stated limits are the real ones', () => {
  expect(page).toContain(`${RULE_LIMITS.length.toLocaleString('en')} characters and ${RULE_LIMITS.nesting} levels`);
});

test('the commands print what the page shows', async () => {
  for (const run of blocks('console').join('').split('$ realmgate rules ').slice(1)) {
    const [command, ...output] = run.trimEnd().split('\n');
    const args = Array.from(command.matchAll(/'([^']*)'|\S+/g), ([word, quoted]) => quoted ?? word);
    expect(await runRules(...args).catch((error) => error.message)).toBe(output.join('\n'));
  }
});
