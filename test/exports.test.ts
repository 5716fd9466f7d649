import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const root = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(root, path), 'utf8');

const entries = Object.values(JSON.parse(read('package.json')).exports).flatMap(
  ({ types }) => types?.replace(/^\.\/dist\/(.*)\.d\.ts$/, '$1.ts') ?? [],
);
const pages = readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? read(`docs/${name}`) : []));
/** Only words that are set as code count, since many names are plain English too. */
const documented = new Set(
  pages.flatMap((page) =>
    page
      .match(/^```.*?^```$|``.+?``|`[^`]+`/gms)
      .join()
      .match(/\w+/g),
  ),
);

test.each(entries)('%s names each of its exports, and the docs have them all', (entry) => {
  const { statements } = ts.createSourceFile(entry, read(entry), ts.ScriptTarget.Latest);
  const names = statements.flatMap(({ exportClause }) => exportClause?.elements?.map(({ name }) => name.text) ?? '*');
  expect(names.filter((name) => !documented.has(name))).toEqual([]);
});
