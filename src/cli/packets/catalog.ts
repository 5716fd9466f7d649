import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command } from 'commander';
import { type Description, descriptionsIn, parseCatalog } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { readCatalogFile, summaryOf } from './load-catalog.js';
import { type Output, type OutputOptions, withOutputOptions, writeOutput } from './output.js';

/** The names of the packets, calls and entity types in `some` that `others` does not have just so. */
function namesOnlyIn(some: Description[], others: Description[]): string[] {
  const known = new Set(others.map((packet) => JSON.stringify(packet)));
  return some.filter((packet) => !known.has(JSON.stringify(packet))).map(({ name }) => name);
}

const catalogFile: Output = {
  textOf: (catalog) => `${JSON.stringify(catalog, null, 2)}\n`,
  summaryOf,
  // It compares data, so that a formatter does not make a catalog stale.
  differenceOf(text, out) {
    const [fresh, saved] = [descriptionsIn(parseCatalog(text)), descriptionsIn(readCatalogFile(out))];
    if (isDeepStrictEqual(fresh, saved)) return undefined;
    const names = [...new Set([...namesOnlyIn(fresh, saved), ...namesOnlyIn(saved, fresh)])];
    const listed = names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');
    return `It differs in ${listed || 'its order'}.`;
  },
  // Not a full parse: a catalog with merge conflict marks in it may still be overwritten.
  isOurs: (saved) => /^\s*\{.*"packets"\s*:\s*\[/s.test(saved),
};

export function catalogCommand(): Command {
  const command = new Command('catalog')
    .description('build a catalog from declarations and annotated sources')
    .argument('<paths...>', 'files and folders of C#, TypeScript or JavaScript');
  return withOutputOptions(command).action((paths: string[], options: OutputOptions) => {
    const { out } = options;
    // Merged into itself, a catalog would keep a deleted packet for ever.
    if (out !== undefined && paths.some((path) => resolve(path) === resolve(out))) {
      throw new RealmgateError('invalid', `${out} is one of the sources. Choose another file for --out.`);
    }
    return writeOutput(paths, options, catalogFile);
  });
}
