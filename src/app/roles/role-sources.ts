import { realpathSync } from 'node:fs';
import type { PluginSource } from '../../plugins/index.js';
import { builtIns as builtInPlugins } from '../built-ins.js';
import type { Config } from '../config.js';
import type { Libraries } from '../libraries.js';
import { allFound, findPlugins } from '../plugin-finder.js';
import { entryOf } from '../plugin-settings.js';
import type { RoleSetup } from './role-setup.js';
import type { Role } from './roles-file.js';

export function configuredSources({ plugins, root }: Config, libraries: Libraries): Promise<PluginSource[]> {
  return allFound(plugins.map((entry) => findPlugins(entryOf(entry), root, libraries)));
}

const realFileOf = ({ files: [file] }: PluginSource) => file && realpathSync(file);

/**
 * A role's own plugins, after those of the configuration that no role lists. The configuration's entry for one that a
 * role lists only gives it its options.
 */
export async function roleSources(
  { role, config }: RoleSetup,
  roles: Role[],
  libraries: Libraries,
): Promise<PluginSource[]> {
  const builtIns = [...builtInPlugins(config, undefined).map(({ name }) => name), 'console'];
  const lookUp = ({ plugins, root = config.root, name }: Role) =>
    plugins
      .filter((plugin) => !builtIns.includes(plugin.toLowerCase()))
      .map((plugin) => findPlugins({ plugin, locate: () => `Role ${name}` }, root, libraries, builtIns));
  const configured = await configuredSources(config, libraries);
  const own = await allFound(lookUp(role));
  // Another role's files need not be on this machine.
  const everyRoles = configured.length ? await Promise.allSettled(roles.flatMap(lookUp)) : [];
  const listed = everyRoles.flatMap((found) => (found.status === 'fulfilled' ? found.value : []));
  const isSame = (a: PluginSource) => (b: PluginSource) => realFileOf(a) === realFileOf(b);
  return [
    ...configured.filter((source) => !listed.some(isSame(source))),
    ...own.map((source) => configured.find(isSame(source)) ?? source),
  ];
}
