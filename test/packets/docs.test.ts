import { fileURLToPath } from 'node:url';
import { transformSync } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';
import * as packets from 'realmgate/packets';
import { manual } from '../support/manual.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const page = manual('reference/packets', 'coming-from/darkrift', 'coming-from/feather');
const examples = Array.from(page.matchAll(/^```ts\n(.*?)^```$/gms), ([, code]) => code);

test.each(examples)('example %# gives what it says', (example) => {
  const checked = example
    .replace(/^(.*); \/\/ → (.*)$/gm, ';expect($1).toEqual($2);')
    .replace(
      /^(.*); \/\/ throws (.*)$/gm,
      (_, call, text) => `expect(() => ${call}).toThrow(${JSON.stringify(text)});`,
    );
  const { code } = transformSync(checked, { loader: 'ts', format: 'cjs' });
  new Function('require', 'expect', code)(() => packets, expect);
});

test('the page lists every field type', () => {
  expect(Object.keys(packets.t).filter((name) => !page.includes(`\`t.${name}`))).toEqual([]);
});

test('the examples compile, and types are inferred from declarations', () => {
  const { config } = ts.readConfigFile(pathOf('../../tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, pathOf('../..'));
  const sources = new Map(examples.map((code, index) => [pathOf(`example-${index}.ts`), code]));
  const host = { ...ts.createCompilerHost(options) };
  host.getSourceFile = (file, version) =>
    ts.createSourceFile(file, sources.get(file) ?? ts.sys.readFile(file), version);
  const files = [...sources.keys(), pathOf('fixtures/types.ts')];
  const program = ts.createProgram(files, options, host);
  const problems = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  expect(ts.formatDiagnostics(problems, host)).toBe('');
});
