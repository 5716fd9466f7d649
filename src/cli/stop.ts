import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { RealmgateError } from '../wire/index.js';
import { fileOf, readPidFile } from './daemon.js';
import { readLaunch, withLaunchFlags, type LaunchFlags } from './launch.js';

const PATIENCE_SECONDS = 120;

async function stop(file: string): Promise<void> {
  const { pid } = readPidFile(file);
  if (pid) {
    if (process.platform === 'win32')
      throw new RealmgateError('invalid', 'Windows has no signal that lets it save. Use "realmgate console stop".');
    process.kill(pid, 'SIGTERM');
    const deadline = performance.now() + PATIENCE_SECONDS * 1000;
    while (readPidFile(file).pid === pid) {
      if (performance.now() > deadline)
        throw new RealmgateError('unavailable', `Process ${pid} is still stopping after ${PATIENCE_SECONDS} seconds.`);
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
    .action(async (words: string[], flags: LaunchFlags & { pidFile?: string }) => {
      const launch = readLaunch(words, flags);
      const own = fileOf(launch, 'pid', flags.pidFile);
      const { data } = launch.config;
      // With no ID, every process of the role; with no role, every process.
      const isMeant = (file: string) =>
        !launch.id && file.startsWith(own.replace(/\.pid$/, '-')) && file.endsWith('.pid');
      const others = flags.pidFile || !existsSync(data) ? [] : readdirSync(data).map((name) => join(data, name));
      const files = [own, ...others.filter(isMeant)].filter((file) => existsSync(file));
      if (files.length === 0) throw new RealmgateError('not_found', `Realmgate is not running: there is no ${own}.`);
      const stops = files.map(stop);
      await Promise.allSettled(stops);
      await Promise.all(stops);
    });
}
