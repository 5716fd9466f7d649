import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Command } from 'commander';
import { parseTable } from '../../inspection/index.js';
import { copyOut, packagePath } from '../../package/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { readInput } from './encodings.js';
import { onPath, readText } from './files.js';
import { collect, type LegendOptions, tableFiles, withLegendOptions } from './legend-options.js';
import { loadCatalog, summaryOf } from './load-catalog.js';

interface SiteFlags extends LegendOptions {
  catalog?: string[];
  out: string;
}

const PAGES = packagePath('dist/public');
const OUR_TITLE = '<title>Realmgate inspector</title>';

/** The script that hands the page its data. Unlike a fetch, a script also loads when the page is opened from disk. */
async function siteScript(data: object, functions: string | undefined): Promise<string> {
  const script = `globalThis.realmgateSite = ${JSON.stringify(data)};\n`;
  if (functions === undefined) return script;
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [resolve(functions)],
    globalName: 'globalThis.realmgateSite.functions',
    bundle: true,
    minify: true,
    write: false,
    logLevel: 'silent',
  }).catch((cause: unknown) => {
    throw new RealmgateError('invalid', `Cannot compile ${functions} for a browser: ${messageOf(cause)}`, { cause });
  });
  return script + (outputFiles[0]?.text ?? '');
}

async function writeSite(paths: string[], options: SiteFlags): Promise<void> {
  const { out } = options;
  const sources = [...paths, ...(options.catalog ?? [])];
  if (sources.length === 0) throw new RealmgateError('invalid', 'Give a catalog, or sources to build one from.');
  const index = join(out, 'index.html');
  const isOurs = existsSync(index) && readText(index).includes(OUR_TITLE);
  const taken = [...readdirSync(join(PAGES, 'inspector')), 'theme.css'].find((name) => existsSync(join(out, name)));
  if (taken && !isOurs) {
    throw new RealmgateError('conflict', `${out} has its own ${taken}. Choose another folder for --out.`);
  }

  const catalog = await loadCatalog(sources, options);
  const tables = tableFiles(options).map(({ name, path }) => {
    const text = readInput(path, 'table', options);
    // A bad table fails the build, not the published page.
    parseTable(path, text);
    return { name, file: basename(path), text };
  });
  const script = await siteScript({ catalog: JSON.stringify(catalog), tables }, options.functions);

  onPath('write', out, () => {
    copyOut(join(PAGES, 'inspector'), out);
    copyOut(join(PAGES, 'theme.css'), join(out, 'theme.css'));
    writeFileSync(index, readText(index).replace('../theme.css', 'theme.css'));
    writeFileSync(join(out, 'site.js'), script);
  });
  console.log(`Wrote an inspector for ${summaryOf(catalog)} to ${out}.`);
}

export function siteCommand(): Command {
  const command = new Command('site')
    .description('write the inspector as static files, with a catalog, tables and functions built in')
    .argument('[paths...]', 'a catalog, or sources to build one from')
    .option('-c, --catalog <path>', 'the same, spelled as for decode', collect)
    .requiredOption('-o, --out <folder>', 'where to write it');
  return withLegendOptions(command).action(writeSite);
}
