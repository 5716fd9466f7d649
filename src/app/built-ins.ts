import { adminPlugin, auditOperations, tokenOperations } from '../admin/index.js';
import { addressBanOperations, admissionPlugin } from '../admission/index.js';
import { clusterOperations, clusterPlugin } from '../cluster/index.js';
import { directoryOperations, directoryPlugin } from '../directory/index.js';
import { entitiesModule, entityOperations } from '../entities/index.js';
import { externalPlugin } from '../external/index.js';
import { gameOperations, gamePlugin } from '../game/index.js';
import { gameDataOperations } from '../game-data/index.js';
import { gatewayPlugin, pagesModule } from '../gateway/index.js';
import { httpPlugin } from '../http/index.js';
import { partiesModule } from '../parties/index.js';
import { matchmakerModule, matchOperations } from '../matchmaker/index.js';
import { accountOperations, playerOperations, playersPlugin } from '../players/index.js';
import { recordOperations, storedPlayerOperations } from '../players/index.js';
import type { Module, Plugin } from '../plugins/index.js';
import { presenceModule } from '../presence/index.js';
import { rankingOperations, rankingsModule } from '../rankings/index.js';
import { roomOperations, roomsModule } from '../rooms/index.js';
import { statsOperations, statsPlugin } from '../stats/index.js';
import { dataPlugin, storePlugin, valuesPlugin } from '../store/index.js';
import type { Config } from './config.js';
import { consoleOperations } from './console/operations.js';
import { exportPlayer } from './export-player.js';

/** A built-in of its own would take a name that a game's plugin may have. */
const withModule = (plugin: Plugin, ...modules: Module[]): Plugin => ({
  ...plugin,
  modules: [...plugin.modules, ...modules],
});

/** In load order. */
export const builtIns = (config: Config, adminToken: string | undefined): Plugin[] => [
  dataPlugin(config),
  httpPlugin(
    config,
    config.channels.flatMap(({ ip }) => ip ?? []),
  ),
  storePlugin(config),
  valuesPlugin,
  clusterPlugin(config),
  directoryPlugin(config),
  statsPlugin,
  withModule(admissionPlugin(config), roomsModule(config), matchmakerModule(config)),
  externalPlugin,
  withModule(gatewayPlugin(config), pagesModule),
  adminPlugin(adminToken),
  withModule(playersPlugin(config), rankingsModule(config), presenceModule(config), partiesModule(config)),
  withModule(gamePlugin(config), entitiesModule(config.limits)),
];

export const builtInOperations = {
  ...directoryOperations,
  ...statsOperations,
  ...gameOperations,
  ...roomOperations,
  ...matchOperations,
  ...playerOperations,
  ...storedPlayerOperations,
  exportPlayer,
  ...recordOperations,
  ...rankingOperations,
  ...entityOperations,
  ...accountOperations,
  ...addressBanOperations,
  ...clusterOperations,
  ...consoleOperations,
  ...auditOperations,
  ...tokenOperations,
  ...gameDataOperations,
};
