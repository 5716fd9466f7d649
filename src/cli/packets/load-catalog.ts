import { dirname, relative, resolve, sep } from 'node:path';
import { declaresPackets, readAnnotations, type SourceFile } from '../../annotations/index.js';
import { isPacket, type PacketDescription } from '../../packets/index.js';
import * as packets from '../../packets-entry.js';
import { loadModule } from '../../plugins/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { findSources, readText, SCRIPT } from './files.js';

/** Runs a script and gives its exports, with `libraries` standing for the packages of those names. */
export async function runScript(
  path: string,
  libraries: Record<string, object> = {},
): Promise<Record<string, unknown>> {
  try {
    return await loadModule(resolve(path), { 'realmgate/packets': packets, ...libraries });
  } catch (cause) {
    if (cause instanceof RealmgateError && cause.code === 'plugin') throw cause;
    throw new RealmgateError('invalid', `${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Every packet that a script declares as it loads, exported or not. */
async function declaredIn(path: string): Promise<PacketDescription[]> {
  const declared: packets.Packet[] = [];
  const definePacket = (declaration: packets.PacketDeclaration): packets.Packet => {
    const packet = packets.definePacket(declaration);
    declared.push(packet);
    return packet;
  };
  // The script may be a plugin. The server takes most of a second to load, so only a script pays for it.
  const { libraries } = await import('../../app/index.js');
  const exports = await runScript(path, { ...libraries, 'realmgate/packets': { ...packets, definePacket } });
  return [...declared, ...Object.values(exports).filter(isPacket)].map(({ description }) => description);
}

export function readCatalogFile(path: string): packets.Catalog {
  const text = readText(path);
  try {
    return packets.parseCatalog(text);
  } catch (cause) {
    throw new RealmgateError('invalid', `${path}: ${messageOf(cause)}`, { cause });
  }
}

/** The deepest folder that holds all of `folders`. */
function rootOf([first = '', ...others]: string[]): string {
  let root = first;
  const isOutside = (folder: string): boolean => relative(root, folder).split(sep)[0] === '..';
  while (others.some(isOutside)) root = dirname(root);
  return root;
}

/**
 * One catalog from files and folders: annotated C# or TypeScript, scripts that call `definePacket`, and catalogs.
 * Only those scripts are run.
 */
export async function loadCatalog(paths: readonly string[]): Promise<packets.Catalog> {
  const { files, folders } = findSources(paths);
  const root = rootOf(folders);
  const sources: SourceFile[] = [];
  const found: PacketDescription[][] = [];
  for (const path of files) {
    const source = { path, name: relative(root, path).replaceAll(sep, '/'), text: readText(path) };
    if (/\.json$/i.test(path) || /^\s*\{\s*"/.test(source.text)) found.push(readCatalogFile(path).packets);
    else sources.push(source);
  }
  found.push(readAnnotations(sources));
  for (const source of sources) {
    if (SCRIPT.test(source.path) && declaresPackets(source)) found.push(await declaredIn(source.path));
  }
  // A script declares again whatever it imports.
  const unique = new Map(found.flat().map((packet) => [JSON.stringify(packet), packet]));
  if (unique.size === 0 && sources.length === files.length) {
    const message = `Found no packets in ${paths.join(', ')}: no file there calls definePacket or has a JS_D annotation.`;
    throw new RealmgateError('not_found', message);
  }
  return packets.catalogOf(unique.values());
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** `6 packets and 9 signatures`. */
export const summaryOf = ({ packets: all }: packets.Catalog): string =>
  `${counted(all.length, 'packet')} and ${counted(all.flatMap(({ signatures }) => signatures).length, 'signature')}`;
