import { Command } from 'commander';
import { CSHARP_MARK, generateCsharp } from '../../csharp/index.js';
import { counted, countedOthers } from './load-catalog.js';
import { type OutputOptions, withOutputOptions, writeOutput } from './output.js';

export function csharpCommand(): Command {
  const command = new Command('csharp')
    .description("generate the C# client's packet classes")
    .argument('<paths...>', 'files and folders of declarations, annotated sources or catalogs')
    .option('-n, --namespace <name>', 'their namespace', 'Packets');
  return withOutputOptions(command).action((paths: string[], options: OutputOptions & { namespace: string }) =>
    writeOutput(paths, options, {
      textOf: (catalog) => generateCsharp(catalog, options),
      summaryOf: (catalog) => countedOthers(catalog) + counted(catalog.packets.length, 'packet'),
      differenceOf: () => 'Its classes differ.',
      isOurs: (saved) => saved.startsWith(CSHARP_MARK),
    }),
  );
}
