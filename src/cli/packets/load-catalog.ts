import { dirname, relative, resolve, sep } from 'node:path';
import { declaresPackets, readAnnotations, type SourceFile } from '../../annotations/index.js';
import {
  descriptionsIn,
  isCall,
  isEntityType,
  isPacket,
  type CallDeclaration,
  type Description,
} from '../../packets/index.js';
import * as packets from '../../packets-entry.js';
import { CodeFiles, loadModule } from '../../plugins/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { encodingOf, type EncodingOptions, readInput } from './encodings.js';
import { findSources, SCRIPT } from './files.js';

/** Runs a script and gives its exports, with `libraries` standing for the packages of those names. */
export async function runScript(
  path: string,
  options: EncodingOptions,
  libraries: Record<string, object> = {},
): Promise<Record<string, unknown>> {
  try {
    const files = new CodeFiles(resolve(path), (file) => encodingOf(file, 'source', options));
    return await loadModule(resolve(path), { 'realmgate/packets': packets, ...libraries }, { files });
  } catch (cause) {
    if (cause instanceof RealmgateError && cause.code === 'plugin') throw cause;
    throw new RealmgateError('invalid', `${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Every packet, call and entity type that a script declares as it loads, exported or not. */
async function declaredIn(path: string, options: EncodingOptions): Promise<Description[]> {
  const declared: (packets.Packet | packets.Call | packets.EntityType)[] = [];
  const noted = <T extends (typeof declared)[number]>(one: T): T => (declared.push(one), one);
  const definePacket = (declaration: packets.PacketDeclaration) => noted(packets.definePacket(declaration));
  const defineCall = (declaration: CallDeclaration) => noted(packets.defineCall(declaration));
  const defineEntity = (declaration: packets.EntityDeclaration) => noted(packets.defineEntity(declaration));
  // The script may be a plugin. The server takes most of a second to load, so only a script pays for it.
  const { libraries } = await import('../../app/index.js');
  const exports = await runScript(path, options, {
    ...libraries,
    'realmgate/packets': { ...packets, definePacket, defineCall, defineEntity },
  });
  return [
    ...declared,
    ...Object.values(exports).filter((value) => isPacket(value) || isCall(value) || isEntityType(value)),
  ].map(({ description }) => description);
}

export function readCatalogFile(path: string, options: EncodingOptions = {}): packets.Catalog {
  const text = readInput(path, 'catalog', options);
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
 * One catalog from files and folders: annotated C# or TypeScript, scripts that declare packets, calls or
 * entities, and catalogs. Only those scripts are run.
 */
export async function loadCatalog(paths: readonly string[], options: EncodingOptions = {}): Promise<packets.Catalog> {
  const { files, folders } = findSources(paths);
  const root = rootOf(folders);
  const sources: SourceFile[] = [];
  const found: Description[][] = [];
  for (const path of files) {
    const source = { path, name: relative(root, path).replaceAll(sep, '/'), text: readInput(path, 'source', options) };
    if (/\.json$/i.test(path) || /^\s*\{\s*"/.test(source.text))
      found.push(descriptionsIn(readCatalogFile(path, options)));
    else sources.push(source);
  }
  found.push(readAnnotations(sources));
  for (const source of sources) {
    if (SCRIPT.test(source.path) && declaresPackets(source)) found.push(await declaredIn(source.path, options));
  }
  // A script declares again whatever it imports.
  const unique = new Map(found.flat().map((packet) => [JSON.stringify(packet), packet]));
  if (unique.size === 0 && sources.length === files.length) {
    const message = `Found no packets in ${paths.join(', ')}: no file there calls definePacket, defineCall or defineEntity, or has a JS_D annotation.`;
    throw new RealmgateError('not_found', message);
  }
  return packets.catalogOf(unique.values());
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** `1 entity type, 2 calls, `, to stand before the count of packets, or nothing if there are none. */
export const countedOthers = ({ calls, entities }: packets.Catalog): string =>
  (entities ? `${counted(entities.length, 'entity type')}, ` : '') +
  (calls ? `${counted(calls.length, 'call')}, ` : '');

/** `6 packets and 9 signatures`, after any entity types and calls. */
export function summaryOf(catalog: packets.Catalog): string {
  const signatures = catalog.packets.flatMap((packet) => packet.signatures);
  return `${countedOthers(catalog)}${counted(catalog.packets.length, 'packet')} and ${counted(signatures.length, 'signature')}`;
}
