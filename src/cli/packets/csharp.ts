import { existsSync } from 'node:fs';
import { Command, Option } from 'commander';
import { CSHARP_MARK, generateCsharp } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { readText, writeWhole } from './files.js';
import { counted, loadCatalog } from './load-catalog.js';
import { watchSources } from './watch.js';

interface Options {
  out?: string;
  namespace: string;
  check?: true;
  watch?: true;
}

async function save(paths: string[], out: string, options: Options): Promise<void> {
  const catalog = await loadCatalog(paths);
  const source = generateCsharp(catalog, options);
  const summary = counted(catalog.packets.length, 'packet');
  // A checkout with CRLF does not make it stale. Nor is it written again, which would make Unity compile.
  const saved = existsSync(out) ? readText(out).replaceAll('\r\n', '\n') : '';
  if (saved === source) return console.log(`${out} is up to date: ${summary}.`);
  if (options.check) throw new RealmgateError('conflict', `${out} is stale. Run the command without --check.`);
  if (saved.trim() !== '' && !saved.startsWith(CSHARP_MARK)) {
    throw new RealmgateError('conflict', `${out} was not made by this command. Choose another file for --out.`);
  }
  writeWhole(out, source);
  console.log(`Wrote ${summary} to ${out}.`);
}

export function csharpCommand(): Command {
  return new Command('csharp')
    .description("generate the C# client's packet classes")
    .argument('<paths...>', 'files and folders of declarations, annotated sources or catalogs')
    .option('-o, --out <file>', 'where to write them (default: standard output)')
    .option('-n, --namespace <name>', 'their namespace', 'Packets')
    .option('--check', 'write nothing, and fail if the file is stale')
    .addOption(new Option('-w, --watch', 'write them again whenever a source changes').conflicts('check'))
    .action(async (paths: string[], options: Options) => {
      const { out } = options;
      if (out === undefined) {
        if (options.check ?? options.watch) throw new RealmgateError('invalid', '--check and --watch need --out FILE.');
        process.stdout.write(generateCsharp(await loadCatalog(paths), options));
      } else if (options.watch) await watchSources(paths, () => save(paths, out, options));
      else await save(paths, out, options);
    });
}
