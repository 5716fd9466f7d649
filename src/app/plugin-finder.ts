import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import {
  isPlugin,
  resolveModule,
  sourceOf,
  throughLinks,
  type PluginEntry,
  type PluginSource,
} from '../plugins/index.js';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError, suggest } from '../wire/index.js';
import type { Libraries } from './libraries.js';
import { PluginFile } from './plugin-file.js';

const SCRIPT = /\.[cm]?[jt]s$/;
const NO_PLUGIN = /^[._]|^node_modules$|\.(test|spec|d)\.[cm]?[jt]s$/;
const DEFAULT_EXPORT = /\bexport\s+default\b|\bas\s+default\b|\{\s*default\b|\bmodule\.exports\s*=/;

const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();

/** Finds the plugins that an entry of the configuration stands for. Paths and packages are looked for from `root`. */
export async function findPlugins(
  { plugin, ...entry }: PluginEntry,
  root: string,
  libraries: Libraries,
  builtIns: string[] = [],
): Promise<PluginSource[]> {
  if (typeof plugin !== 'string') return isPlugin(plugin) ? [sourceOf(plugin, 'object', entry)] : [];
  const fault = (message: string) =>
    new RealmgateError('config', [entry.locate?.([]), message].filter(Boolean).join(': '));
  const fileAt = (path: string) => new PluginFile(path, labelOf(path, throughLinks(root)), entry, libraries);
  // A list written on Windows works anywhere.
  const name = plugin.trim().replaceAll('\\', '/');
  const path = throughLinks(resolve(root, name));

  const own = await resolveModule(path, root);
  if (own) return [fileAt(own)];
  if (isFolder(path)) {
    const files = await pluginsIn(path);
    if (files.length === 0) throw fault(`The folder ${path} holds no plugin: no script there has a default export.`);
    return files.map(fileAt);
  }
  const isPath = name.startsWith('.') || isAbsolute(name);
  const installed = isPath ? undefined : await resolveModule(name, throughLinks(root));
  if (installed) return [new PluginFile(installed, name, entry, libraries)];
  const hint = suggest(basename(path), [...builtIns, ...(isFolder(dirname(path)) ? readdirSync(dirname(path)) : [])]);
  throw fault(
    `Cannot find the plugin "${plugin}": there is no ${path}${isPath ? '' : ', and no such package is installed'}.${hint}`,
  );
}

/** Waits for all the searches, so that one error names every plugin that is missing, in their order. */
export async function allFound(searches: Promise<PluginSource[]>[]): Promise<PluginSource[]> {
  const results = await Promise.allSettled(searches);
  const faults = results.flatMap((result) => (result.status === 'rejected' ? messageOf(result.reason) : []));
  if (faults.length > 0) throw new RealmgateError('config', faults.join('\n'));
  return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
}

/** In the order of their names: each script with a default export, and each folder whose index has one. */
async function pluginsIn(folder: string): Promise<string[]> {
  const paths = readdirSync(folder)
    .filter((name) => !NO_PLUGIN.test(name))
    .sort()
    .map((name) => join(folder, name));
  const files = await Promise.all(paths.map((path) => resolveModule(isFolder(path) ? path + sep : path, folder)));
  return files.flatMap((file) =>
    file && SCRIPT.test(file) && DEFAULT_EXPORT.test(decodeText(readFileSync(file), { file, isLenient: true }))
      ? file
      : [],
  );
}

function labelOf(path: string, root: string): string {
  const inside = relative(root, path);
  return inside.startsWith('..') || isAbsolute(inside) ? path : `./${inside.replaceAll(sep, '/')}`;
}
