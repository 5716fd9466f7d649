import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import * as realmgate from 'realmgate';
import { libraries } from '../src/app/index.js';

const root = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(root, path), 'utf8');

const entries = Object.values(JSON.parse(read('package.json')).exports).flatMap(
  ({ types }) => types?.replace(/^\.\/dist\/(.*)\.d\.ts$/, '$1.ts') ?? [],
);
const pages = readdirSync(join(root, 'docs'), { recursive: true }).flatMap((name) =>
  name.endsWith('.md') ? read(`docs/${name}`) : [],
);
/** Only words that are set as code count, since many names are plain English too. */
const documented = new Set(
  pages.flatMap((page) =>
    page
      .match(/^```.*?^```$|``.+?``|`[^`]+`/gms)
      .join()
      .match(/\w+/g),
  ),
);

function exportsOf(file) {
  const { statements } = ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest);
  return statements.flatMap(
    ({ exportClause, moduleSpecifier }) =>
      exportClause?.elements.map(({ name }) => name.text) ??
      exportsOf(join(dirname(file), moduleSpecifier.text.replace(/js$/, 'ts'))),
  );
}

test.each(entries)('the docs have every export of %s', (entry) => {
  expect(exportsOf(entry).filter((name) => !documented.has(name))).toEqual([]);
});

test('a plugin that imports realmgate gets what any other program gets', async () => {
  expect(await libraries.realmgate()).toEqual({ ...realmgate });
});
