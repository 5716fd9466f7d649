import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import type { Config } from '../app/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { Terminal } from './terminal.js';

const ANSWER_SECONDS = 120;
const answer = z.union([z.object({ output: z.string() }), z.object({ message: z.string() })]);

interface Target {
  url: string;
  token: string;
}

async function urlIn({ listen, tls }: Config): Promise<string> {
  const { authority } = await import('../net/index.js');
  const { host, port } = listen.admin ?? listen;
  if (port === 0) throw new RealmgateError('config', 'The server listens on any free port, so give its --url.');
  return `${tls ? 'https' : 'http'}://${authority(host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host, port)}`;
}

/** It is in `data`, or in a role's folder there. */
async function tokenIn({ data }: Config): Promise<string> {
  const { TOKEN_FILE } = await import('../admin/index.js');
  const folders = ['.', ...(existsSync(data) ? readdirSync(data) : [])];
  const file = folders.map((folder) => join(data, folder, TOKEN_FILE)).find((path) => existsSync(path));
  if (file) return readFileSync(file, 'utf8');
  throw new RealmgateError('unauthorized', `There is no admin token in ${data}. Set REALMGATE_ADMIN_TOKEN.`);
}

async function targetOf(flags: { config?: string; url?: string }): Promise<Target> {
  const given = process.env.REALMGATE_ADMIN_TOKEN;
  if (flags.url !== undefined && !/^https?:\/\/./.test(flags.url))
    throw new RealmgateError('invalid', `Expected a --url such as http://127.0.0.1:44500, not "${flags.url}".`);
  if (flags.url && given) return { url: flags.url, token: given };
  const { config } = (await import('./launch.js')).readLaunch([], { config: flags.config });
  return { url: flags.url ?? (await urlIn(config)), token: given ?? (await tokenIn(config)) };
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
      );
      if (!isAllWell && !process.stdin.isTTY) process.exitCode = 1;
    });
}
