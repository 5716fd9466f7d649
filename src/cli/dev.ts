import { Command } from 'commander';
import { stampOfAll } from '../plugins/index.js';
import { messageOf } from '../wire/index.js';
import { lagOf, withLagFlags, type LagFlags } from './lag.js';
import { readLaunch, withLaunchFlags, type Launch, type LaunchFlags } from './launch.js';
import { followSaves } from './saves.js';
import { serve } from './serve.js';

/** Waits for a save of the configuration that can be read. One that cannot is reported, and changes nothing. */
function nextSave(launch: Launch, read: () => Launch): Promise<Launch> {
  const first = stampOfAll(launch.files);
  return new Promise((resolve) => {
    const stop = followSaves(
      () => launch.files,
      () => {
        if (stampOfAll(launch.files) === first) return;
        try {
          const next = read();
          // A deleted file must not start the example world.
          if (next.example && !launch.example) return;
          stop();
          resolve(next);
        } catch (error) {
          console.error(`${messageOf(error)}\nThis save changes nothing.`);
        }
      },
    );
  });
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
