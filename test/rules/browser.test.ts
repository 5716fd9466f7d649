import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../support/programs.js';

const executablePath = findProgram('chromium');

test.skipIf(!executablePath)('rules compile, evaluate and explain in a browser', async () => {
  const entry = fileURLToPath(new URL('../../src/rules/index.ts', import.meta.url));
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, write: false, globalName: 'rules' });
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.addScriptTag({ content: outputFiles[0].text });
  const explanation = await page.evaluate(
    `rules.compileRule('id > 2 ^ 62 + 1', { values: { id: (id) => id } }).explain(5)`,
  );
  expect(explanation).toBe('id must be more than 4611686018427387905 (it is 5)');
});
