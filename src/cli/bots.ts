import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import * as client from '../client/index.js';
import * as packets from '../packets-entry.js';
import { loadModule } from '../plugins/index.js';
import { formatProgress, formatReport, runBots, type BotOptions, type BotReport } from '../testing/index.js';
import { RealmgateError } from '../wire/index.js';
import { lagOf, withLagFlags, type LagFlags } from './lag.js';

type BotFlags = Omit<BotOptions, 'script' | 'channels' | 'lag'> &
  LagFlags & {
    channel?: string[];
    gameVersion?: string;
    script?: string;
    json?: true;
  };

/** Where the output is not a terminal, a line of progress every this many seconds. */
const LOG_SECONDS = 5;

function number(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}

const collect = (id: string, ids?: string[]) => [...(ids ?? []), id];

/** `realmgate bots`. */
export function botsCommand(): Command {
  return withLagFlags(new Command('bots'))
    .description('Play simulated players against your own server, and report their latency')
    .argument('[url]', 'the gateway', 'http://127.0.0.1:44500')
    .option('-n, --count <bots>', 'how many (default: 50)', number)
    .option('-s, --seconds <seconds>', 'how long they play once all are started (default: 10)', number)
    .option('--ramp <bots>', 'how many start each second (default: 200)', number)
    .option('--rate <ticks>', "each bot's ticks a second (default: 10)", number)
    .option('--bytes <size>', 'the body of each packet, without a script (default: 32)', number)
    .option('--transport <name>', 'tcp, websocket or socket.io (default: tcp)')
    .option('--channel <id>', 'a channel to join; repeat it to spread the bots', collect)
    .option('--host <name>', "let the gateway pick among this host's channels (default: the first host)")
    .option('--room <kind>', 'fill rooms of this kind')
    .option('--match <mode>', 'wait for matches of this mode')
    .option('--game-version <version>', 'the client version to claim')
    .option('--token <token>', 'a login token for all of them; a script can give each its own')
    .option('--queue', 'wait in line at a full channel')
    .option('--resumable', 'resume after a drop')
    .option('--script <file>', 'a TypeScript or JavaScript file whose default export plays one bot')
    .option('--json', 'print the report as JSON')
    .action(async (url: string, { channel, gameVersion, script, json, ...flags }: BotFlags) => {
      const scripted = script === undefined ? {} : await loadScript(script);
      const interrupt = new AbortController();
      const stop = () => interrupt.abort();
      process.once('SIGINT', stop).once('SIGTERM', stop);
      const options = { ...flags, ...scripted, url, channels: channel, version: gameVersion, lag: lagOf(flags) };
      const report = await runBots({ ...options, signal: interrupt.signal, onProgress: progressDisplay() });
      if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
      const text = json ? JSON.stringify(report, undefined, 2) : formatReport(report);
      // A script may have left a timer of its own running.
      process.stdout.write(`${text}\n`, () => process.exit(report.isClean ? 0 : 1));
    });
}

async function loadScript(file: string): Promise<Pick<BotOptions, 'script' | 'protocol'>> {
  const loaded = await loadModule(resolve(file), { 'realmgate/client': client, 'realmgate/packets': packets });
  if (typeof loaded.default !== 'function')
    throw new RealmgateError('invalid', `${file} must export a function as its default: (bot) => ({ tick() {} }).`);
  return { script: loaded.default, protocol: loaded.protocol } as Pick<BotOptions, 'script' | 'protocol'>;
}

function progressDisplay(): (report: BotReport) => void {
  const { stderr } = process;
  let nextLine = LOG_SECONDS;
  return (report) => {
    if (stderr.isTTY) return void stderr.write(`\r\x1b[K${formatProgress(report).slice(0, stderr.columns - 1)}`);
    if (report.seconds < nextLine) return;
    nextLine += LOG_SECONDS;
    stderr.write(`${formatProgress(report)}\n`);
  };
}
