import type { Logger } from 'pino';
import type { Realmgate } from '../app/index.js';
import { Game } from '../game/index.js';
import { GameDataFiles } from '../game-data/index.js';
import { Pages } from '../gateway/index.js';
import { Plugins } from '../plugins/index.js';
import { messageOf, type Lag } from '../wire/index.js';
import { LaggedConnection } from './lag.js';
import type { Launch } from './launch.js';
import { Reloader } from './reloader.js';
import { followSaves } from './saves.js';

export interface DevMode {
  lag: Lag | undefined;
}

/** What `realmgate dev` adds to a process that has started: plugins, pages and game data follow their files. */
export function enterDevMode(gate: Realmgate, { config, roles }: Launch, { lag }: DevMode, log: Logger): void {
  if (lag) for (const game of gate.each(Game)) game.wrap((connection) => new LaggedConnection(connection, lag));
  for (const pages of gate.each(Pages)) pages.followSaves();
  // Which role a new file is meant for is up to the list of roles.
  const entries = roles ? [] : config.plugins;
  const reloaders = gate.each(Plugins).map((plugins) => new Reloader(plugins, log, config.root, entries));
  for (const reloader of reloaders) gate.on('stop', () => reloader.close());
  for (const files of gate.each(GameDataFiles)) {
    const reload = async () => {
      try {
        const changed = await files.reload();
        if (changed.length > 0) log.info(`Reloaded ${changed.join(', ')}`);
      } catch (error) {
        log.error(messageOf(error));
      }
      // A plugin may have failed for want of this file.
      for (const reloader of reloaders) reloader.retry();
    };
    gate.on(
      'stop',
      followSaves(
        () => files.paths(),
        () => void reload(),
      ),
    );
  }
}
