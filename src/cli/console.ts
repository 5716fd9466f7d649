import { Command } from 'commander';
import { z } from 'zod';
import { askAdmin, targetOf, withTargetFlags, type Target, type TargetFlags } from './admin-requests.js';
import { Terminal } from './terminal.js';

/** What shells take for an end by Ctrl-C. */
const INTERRUPTED = 130;
const answer = z.object({ output: z.string() });

const run = async (target: Target, line: string) =>
  (await askAdmin(target, '/admin/commands', answer, { line })).output;

/** The shell has taken the quotes off. One word alone is a whole line. */
const lineOf = (words: string[]) =>
  words
    .map((word) => (words.length > 1 && /^$|[\s"]|^'/.test(word) ? `"${word.replace(/["\\]/g, '\\$&')}"` : word))
    .join(' ');

export function consoleCommand(): Command {
  return withTargetFlags(new Command('console'))
    .description('Run one command in a running server, or each line of standard input')
    .argument('[command...]', 'such as: offline aurora-1')
    .action(async (words: string[], flags: TargetFlags) => {
      const target = await targetOf(flags);
      const terminal = new Terminal();
      const output = await run(target, words.length > 0 ? lineOf(words) : 'help');
      if (words.length > 0) return terminal.print(output && `${output}\n`);
      const names = output.split('\n').map((line) => line.replace(/ .*/, ''));
      const isAllWell = await terminal.takeCommands(
        (line) => run(target, line),
        () => names,
        () => process.exit(INTERRUPTED),
      );
      if (!isAllWell && !process.stdin.isTTY) process.exitCode = 1;
    });
}
