import { Command } from 'commander';
import { z } from 'zod';
import { messageOf, RealmgateError } from '../wire/index.js';
import { Terminal } from './terminal.js';

const ANSWER_SECONDS = 120;
/** What shells take for an end by Ctrl-C. */
const INTERRUPTED = 130;
const answer = z.union([z.object({ output: z.string() }), z.object({ message: z.string() })]);

interface Target {
  url: string;
  token: string;
}

async function targetOf(flags: { config?: string; url?: string }): Promise<Target> {
  const given = process.env.REALMGATE_ADMIN_TOKEN;
  if (flags.url !== undefined && !/^https?:\/\/./.test(flags.url))
    throw new RealmgateError('invalid', `Expected a --url such as http://127.0.0.1:44500, not "${flags.url}".`);
  if (flags.url && given) return { url: flags.url, token: given };
  // Reading a configuration loads the whole server, for its schema.
  const { findToken, findUrl } = await import('./find-server.js');
  return { url: flags.url ?? findUrl(flags), token: given ?? findToken(flags) };
}

async function run({ url, token }: Target, line: string): Promise<string> {
  const response = await fetch(`${url.replace(/\/$/, '')}/admin/commands`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token.trim()}` },
    body: JSON.stringify({ line }),
    redirect: 'error',
    signal: AbortSignal.timeout(ANSWER_SECONDS * 1000),
  }).catch((error: unknown) => {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new RealmgateError('unavailable', `No Realmgate answers at ${url}: ${messageOf(cause)}`);
  });
  const { data } = answer.safeParse(await response.json().catch(() => undefined));
  if (data && 'output' in data) return data.output;
  throw new RealmgateError(
    'invalid',
    data?.message ?? `${url} answered ${response.status}, and not as Realmgate does.`,
  );
}

/** The shell has taken the quotes off. One word alone is a whole line. */
const lineOf = (words: string[]) =>
  words
    .map((word) => (words.length > 1 && /^$|[\s"]|^'/.test(word) ? `"${word.replace(/["\\]/g, '\\$&')}"` : word))
    .join(' ');

export function consoleCommand(): Command {
  return new Command('console')
    .description('Run one command in a running server, or each line of standard input')
    .argument('[command...]', 'such as: offline aurora-1')
    .option('-c, --config <file>', "the server's configuration, for its address and its admin token")
    .option('-u, --url <url>', "the server's admin address. The token may come from REALMGATE_ADMIN_TOKEN")
    .action(async (words: string[], flags: { config?: string; url?: string }) => {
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
