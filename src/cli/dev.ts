import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { Game } from '../game/index.js';
import { GameDataFiles } from '../game-data/index.js';
import { Plugins } from '../plugins/index.js';
import { messageOf, type Lag } from '../wire/index.js';
import { followGameData } from './data-reloader.js';
import { LaggedConnection, lagOf, withLagFlags, type LagFlags } from './lag.js';
import { readLaunch, withLaunchFlags, type Launch, type LaunchFlags } from './launch.js';
import { Reloader } from './reloader.js';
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

/** Serves with plugins that follow their files. Says whether it was asked to stop for good. */
function serveReloading(launch: Launch, until: Promise<unknown>, lag?: Lag): Promise<boolean> {
  // Which role a new file is meant for is up to the list of roles.
  const entries = launch.roles ? [] : launch.config.plugins;
  return serve(launch, {
    console: true,
    readable: true,
    until,
    onStart(gate, log) {
      if (lag) for (const game of gate.each(Game)) game.wrap((connection) => new LaggedConnection(connection, lag));
      const reloaders = gate.each(Plugins).map((plugins) => new Reloader(plugins, log, launch.config.root, entries));
      for (const reloader of reloaders) {
        reloader.follow();
        gate.on('stop', () => reloader.close());
      }
      const onSave = () => reloaders.forEach((reloader) => reloader.catchUpSoon());
      for (const files of gate.each(GameDataFiles)) gate.on('stop', followGameData(files, log, onSave));
    },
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
          if (await serveReloading(launch, saved, lag)) process.exit(0);
        } catch (error) {
          if (launch === first) throw error;
          console.error(`${messageOf(error)}\nRealmgate has stopped. Save the configuration to start it again.`);
        }
        launch = await saved;
        console.error('The configuration has changed. Starting again.');
      }
    });
}
