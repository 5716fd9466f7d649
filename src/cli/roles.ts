import { Command } from 'commander';
import { DEFAULT_ROLES_FILE, readRoles } from '../app/index.js';

export function rolesCommand(): Command {
  return new Command('roles')
    .description('List each role with its plugins and its game-data folder')
    .argument('[file]', 'the list of roles', DEFAULT_ROLES_FILE)
    .action((file: string) => {
      for (const { name, plugins, configPath } of readRoles(file))
        console.log(
          `${name}: ${plugins.join(', ') || 'no plugins'}${configPath ? ` (game data in ${configPath})` : ''}`,
        );
    });
}
