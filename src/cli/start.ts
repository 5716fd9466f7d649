import { Command } from 'commander';
import { detach, fileOf, isDetached, runDetached } from './daemon.js';
import { readLaunch, withLaunchFlags, type LaunchFlags } from './launch.js';
import { serve } from './serve.js';

interface StartFlags extends LaunchFlags {
  daemon?: true;
  console: boolean;
  pidFile?: string;
  logFile?: string;
}

export function startCommand(): Command {
  return withLaunchFlags(new Command('start'))
    .description('Run the server until Ctrl-C, a signal such as SIGTERM, or the command "stop"')
    .option('--no-console', 'take no commands from standard input')
    .option('-d, --daemon', 'run in the background, until "realmgate stop"')
    .option('--pid-file <file>', 'with -d (default: realmgate.pid in the data folder)')
    .option('--log-file <file>', 'with -d (default: realmgate.log in the data folder)')
    .action(async (words: string[], flags: StartFlags) => {
      const readAgain = () => readLaunch(words, flags);
      const launch = readAgain();
      const pidFile = fileOf(launch.config.data, launch, 'pid', flags.pidFile);
      const logFile = fileOf(launch.config.data, launch, 'log', flags.logFile);
      if (!flags.daemon) await serve(launch, { console: flags.console, readAgain });
      else if (isDetached(pidFile))
        await runDetached(pidFile, (onStart) => serve(launch, { console: false, readAgain, onStart }));
      else
        console.log(`Realmgate is running as process ${String(await detach(pidFile, logFile))}. Its log is ${logFile}`);
      // A plugin may have left a timer of its own running.
      process.exit(0);
    });
}
