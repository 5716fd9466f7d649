import { auditLogModule } from '../../admin/index.js';
import { Processes } from '../../directory/index.js';
import { gameDataModule } from '../../game-data/index.js';
import { Commands, Operations, type Module, type Plugin } from '../../plugins/index.js';
import { builtInOperations } from '../built-ins.js';
import type { Events } from '../events.js';
import { handleExportPlayer } from '../export-player.js';
import { deriveCommands } from './derived-commands.js';
import { handleConsoleOperations } from './operations.js';
import { ownCommands } from './own-commands.js';

/** The commands, and the operations on a process itself. */
export function consolePlugin(events: Events): Plugin {
  const module: Module = (context) => ({
    init() {
      handleConsoleOperations(context, context.use(Processes).self, events);
      handleExportPlayer(context.use(Operations));
      deriveCommands(context.use(Operations), context.use(Commands));
      for (const [name, command] of Object.entries(ownCommands(context))) context.command(name, command);
    },
    // What this role's plugins do not handle by now, another role's do.
    readyExecute() {
      for (const operation of Object.values(builtInOperations)) context.use(Operations).declare(operation);
    },
  });
  // Every role has this plugin, and a built-in of its own would take a name that a game's plugin may have.
  return { name: 'console', modules: [module, gameDataModule, auditLogModule] };
}
