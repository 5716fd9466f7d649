// --out, --check and --watch, which `catalog` and `csharp` share.
import { type Command, Option } from 'commander';
import type { Catalog } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { encodingOption, type EncodingOptions } from './encodings.js';
import { savedText, writeWhole } from './files.js';
import { loadCatalog } from './load-catalog.js';
import { watchSources } from './watch.js';

export interface OutputOptions extends EncodingOptions {
  out?: string;
  check?: true;
  watch?: true;
}

/** A file that is made from a catalog. */
export interface Output {
  textOf: (catalog: Catalog) => string;
  summaryOf: (catalog: Catalog) => string;
  /** For a file whose text differs: a sentence on how, or nothing if it means the same. */
  differenceOf: (text: string, out: string) => string | undefined;
  /** Whether a file with this text may be written over. */
  isOurs: (saved: string) => boolean;
}

export const withOutputOptions = (command: Command): Command =>
  command
    .option('-o, --out <file>', 'where to write (default: standard output)')
    .addOption(encodingOption())
    .option('--check', 'write nothing, and fail if the file is stale')
    .addOption(new Option('-w, --watch', 'write again whenever a source changes').conflicts('check'));

function save(catalog: Catalog, output: Output, out: string, isCheck: boolean): void {
  const [text, saved, summary] = [output.textOf(catalog), savedText(out), output.summaryOf(catalog)];
  // A checkout with CRLF is not stale. Nor is it written again, which would make Unity compile.
  const isSame = saved?.replaceAll('\r\n', '\n') === text;
  if (!isSame && !isCheck) {
    if (saved?.trim() && !output.isOurs(saved)) {
      throw new RealmgateError('conflict', `${out} was not made by this command. Choose another file for --out.`);
    }
    writeWhole(out, text);
    return console.log(`Wrote ${summary} to ${out}.`);
  }
  const difference = isSame ? undefined : saved === undefined ? 'It does not exist.' : output.differenceOf(text, out);
  if (difference)
    throw new RealmgateError('conflict', `${out} is stale. ${difference} Run the command without --check.`);
  console.log(`${out} is up to date: ${summary}.`);
}

export async function writeOutput(
  paths: string[],
  { out, check, watch, encoding }: OutputOptions,
  output: Output,
): Promise<void> {
  if (out === undefined) {
    if (check ?? watch) throw new RealmgateError('invalid', '--check and --watch need --out FILE.');
    process.stdout.write(output.textOf(await loadCatalog(paths, { encoding })));
    return;
  }
  const build = async () => save(await loadCatalog(paths, { encoding }), output, out, check ?? false);
  await (watch ? watchSources(paths, build) : build());
}
