// --table, --functions and --encoding, which `decode` and `site` share.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import { Legend, parseTable } from '../../inspection/index.js';
import { encodingOption, type EncodingOptions, readInput } from './encodings.js';
import { isFolder } from './files.js';
import { runScript } from './load-catalog.js';

export interface LegendOptions extends EncodingOptions {
  table?: string[];
  functions?: string;
}

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const withLegendOptions = (command: Command): Command =>
  command
    .option('-t, --table <[name=]file>', 'a CSV or JSON lookup table, or a folder of them (repeatable)', collect)
    .option('--functions <file>', 'a TypeScript or JavaScript module that exports display functions')
    .addOption(encodingOption());

/** Each table's file, and its name, which is the file's unless given. */
export function tableFiles({ table = [] }: LegendOptions): { name: string; path: string }[] {
  return table.flatMap((given) => {
    const [, name, path = given] = existsSync(given) ? [] : (/^([^=]+)=(.+)$/.exec(given) ?? []);
    if (name !== undefined || !isFolder(path)) return [{ name: name ?? basename(path), path }];
    const names = readdirSync(path).filter((file) => /^[^.].*\.(?:csv|tsv|json)$/i.test(file));
    return names.sort().map((file) => ({ name: file, path: join(path, file) }));
  });
}

export async function loadLegend(options: LegendOptions): Promise<Legend> {
  const legend = new Legend();
  for (const { name, path } of tableFiles(options))
    legend.addTable(name, parseTable(path, readInput(path, 'table', options)));
  if (options.functions !== undefined) legend.addFunctions(await runScript(options.functions, options));
  return legend;
}
