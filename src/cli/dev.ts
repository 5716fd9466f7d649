import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { messageOf } from '../wire/index.js';
import { lagOf, withLagFlags, type LagFlags } from './lag.js';
import { readLaunch, withLaunchFlags, type Launch, type LaunchFlags } from './launch.js';
import { serve } from './serve.js';

const LOOK_MS = 200;

const stampOf = ({ files }: Launch) => files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs).join();

/** Waits for a save of the configuration that can be read. One that cannot is reported, and changes nothing. */
async function nextSave(launch: Launch, read: () => Launch): Promise<Launch> {
  let tried = stampOf(launch);
  for (;;) {
    const before = stampOf(launch);
    await sleep(LOOK_MS);
    // Only once it is at rest, since an editor may empty a file before it writes it.
    if (before === tried || before !== stampOf(launch)) continue;
    tried = before;
    try {
      const next = read();
      // A deleted file must not start the example world.
      if (!next.example || launch.example) return next;
    } catch (error) {
      console.error(`${messageOf(error)}\nThis save changes nothing.`);
    }
  }
}

export function devCommand(): Command {
  return withLagFlags(withLaunchFlags(new Command('dev')))
    .description('Run the server, reload a plugin or game data when it is saved, and restart when the configuration is')
    .action(async (words: string[], flags: LaunchFlags & LagFlags) => {
      const lag = lagOf(flags);
      const read = () => readLaunch(words, flags);
      const first = read();
      for (let launch = first; ;) {
        const saved = nextSave(launch, read);
        try {
          if (await serve(launch, { console: true, readAgain: read, dev: { lag }, until: saved })) process.exit(0);
        } catch (error) {
          if (launch === first) throw error;
          console.error(`${messageOf(error)}\nRealmgate has stopped. Save the configuration to start it again.`);
        }
        launch = await saved;
        console.error('The configuration has changed. Starting again.');
      }
    });
}
