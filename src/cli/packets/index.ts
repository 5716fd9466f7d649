import { Command } from 'commander';
import { catalogCommand } from './catalog.js';
import { csharpCommand } from './csharp.js';
import { decodeCommand } from './decode.js';
import { siteCommand } from './site.js';

/** `realmgate packets`. */
export function packetsCommand(): Command {
  return new Command('packets')
    .description('build packet catalogs and C# classes, decode captures and publish the inspector')
    .addCommand(catalogCommand())
    .addCommand(csharpCommand())
    .addCommand(decodeCommand())
    .addCommand(siteCommand());
}
