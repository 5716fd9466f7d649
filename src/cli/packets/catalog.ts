import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { type Catalog, type PacketDescription, parseCatalog } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { findSources, readText, writeWhole } from './files.js';
import { loadCatalog, readCatalogFile, summaryOf } from './load-catalog.js';
import { watchSources } from './watch.js';

const textOf = (catalog: Catalog): string => `${JSON.stringify(catalog, null, 2)}\n`;

function save(catalog: Catalog, out: string): void {
  const text = textOf(catalog);
  if (existsSync(out) && readText(out) === text) {
    console.log(`${out} is up to date: ${summaryOf(catalog)}.`);
    return;
  }
  writeWhole(out, text);
  console.log(`Wrote ${summaryOf(catalog)} to ${out}.`);
}

/** The names of the packets in `some` that `others` does not have just so. */
function namesOnlyIn(some: PacketDescription[], others: PacketDescription[]): string[] {
  const known = new Set(others.map((packet) => JSON.stringify(packet)));
  return some.filter((packet) => !known.has(JSON.stringify(packet))).map(({ name }) => name);
}

/** Compares data, not text: a formatter or a checkout with CRLF does not make a catalog stale. */
function check(catalog: Catalog, out: string): void {
  const [fresh, saved] = [parseCatalog(textOf(catalog)).packets, readCatalogFile(out).packets];
  if (isDeepStrictEqual(fresh, saved)) {
    console.log(`${out} is up to date: ${summaryOf(catalog)}.`);
    return;
  }
  const names = [...new Set([...namesOnlyIn(fresh, saved), ...namesOnlyIn(saved, fresh)])];
  const listed = names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');
  const message = `${out} is stale. It differs in ${listed || 'its order'}. Run the command without --check.`;
  throw new RealmgateError('conflict', message);
}

export function catalogCommand(): Command {
  return new Command('catalog')
    .description('build a catalog from declarations and annotated sources')
    .argument('<paths...>', 'files and folders of C#, TypeScript or JavaScript')
    .option('-o, --out <file>', 'where to write it (default: standard output)')
    .option('--check', 'write nothing, and fail if the file is stale')
    .addOption(new Option('-w, --watch', 'write it again whenever a source changes').conflicts('check'))
    .action(async (paths: string[], options: { out?: string; check?: true; watch?: true }) => {
      const { out } = options;
      if (out === undefined) {
        if (options.check ?? options.watch) throw new RealmgateError('invalid', '--check and --watch need --out FILE.');
        process.stdout.write(textOf(await loadCatalog(paths)));
        return;
      }
      if (findSources(paths).files.some((file) => resolve(file) === resolve(out))) {
        throw new RealmgateError('invalid', `${out} is one of the sources. Choose another file for --out.`);
      }
      if (options.watch) await watchSources(paths, async () => save(await loadCatalog(paths), out));
      else (options.check ? check : save)(await loadCatalog(paths), out);
    });
}
