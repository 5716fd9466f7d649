import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { readConfigKeys } from '../app/index.js';
import { RealmgateError } from '../wire/index.js';
import { fileOf, readPidFile } from './daemon.js';
import { choiceOf, configFileOf, withLaunchFlags, withWords, type LaunchFlags } from './launch.js';

const STOP_WAIT_SECONDS = 120;

async function stop(file: string): Promise<void> {
  const { pid } = readPidFile(file);
  if (pid) {
    if (process.platform === 'win32')
      throw new RealmgateError('invalid', 'Windows has no signal that lets it save. Use "realmgate console stop".');
    process.kill(pid, 'SIGTERM');
    const deadline = performance.now() + STOP_WAIT_SECONDS * 1000;
    while (readPidFile(file).pid === pid) {
      if (performance.now() > deadline)
        throw new RealmgateError('unavailable', `Process ${pid} is still stopping after ${STOP_WAIT_SECONDS} seconds.`);
      await sleep(25);
    }
  }
  const { failure } = readPidFile(file);
  rmSync(file, { force: true });
  if (failure) throw new RealmgateError('unavailable', failure);
  console.log(`Stopped process ${String(pid)}.`);
}

export function stopCommand(): Command {
  return withLaunchFlags(new Command('stop'))
    .description('Stop the servers that were started with -d from this configuration, or one role, and wait for them')
    .option('--pid-file <file>', 'the one that "realmgate start" was given')
    .action(async (words: string[], { pidFile, ...given }: LaunchFlags & { pidFile?: string }) => {
      const flags = withWords(given, words);
      const { data } = readConfigKeys(['data'], ...configFileOf(flags));
      const own = fileOf(data, choiceOf(flags), 'pid', pidFile);
      // With no ID, every process of the role; with no role, every process.
      const isMeant = (file: string) =>
        !flags.id && file.startsWith(own.replace(/\.pid$/, '-')) && file.endsWith('.pid');
      const others = pidFile || !existsSync(data) ? [] : readdirSync(data).map((name) => join(data, name));
      const files = [own, ...others.filter(isMeant)].filter((file) => existsSync(file));
      if (files.length === 0) throw new RealmgateError('not_found', `Realmgate is not running: there is no ${own}.`);
      const stops = files.map(stop);
      await Promise.allSettled(stops);
      await Promise.all(stops);
    });
}
