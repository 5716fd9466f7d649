import { Command } from 'commander';
import { catalogCommand } from './catalog.js';
import { decodeCommand } from './decode.js';
import { siteCommand } from './site.js';

/** `realmgate packets`. */
export function packetsCommand(): Command {
  return new Command('packets')
    .description('build packet catalogs, decode captures and publish the inspector')
    .addCommand(catalogCommand())
    .addCommand(decodeCommand())
    .addCommand(siteCommand());
}
