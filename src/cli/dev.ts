import { Command } from 'commander';
import { Plugins } from '../plugins/index.js';
import { readLaunch, withLaunchFlags, type LaunchFlags } from './launch.js';
import { Reloader } from './reloader.js';
import { serve } from './serve.js';

export function devCommand(): Command {
  return withLaunchFlags(new Command('dev'))
    .description('Run the server, and reload a plugin whenever one of its files is saved')
    .action(async (words: string[], flags: LaunchFlags) => {
      const launch = readLaunch(words, flags);
      // Which role a new file is meant for is up to the list of roles.
      const entries = launch.roles ? [] : launch.config.plugins;
      await serve(launch, {
        console: true,
        readable: true,
        onStart(gate, log) {
          for (const plugins of gate.each(Plugins)) new Reloader(plugins, log, launch.config.root, entries).follow();
        },
      });
      process.exit(0);
    });
}
