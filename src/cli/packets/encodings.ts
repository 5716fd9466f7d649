// --encoding, which every `packets` command has.
import { resolve, sep } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { decodeText, faultOfEncoding } from '../../text-files/index.js';
import { readBytes } from './files.js';

export interface EncodingOptions {
  /** Each encoding with the file or folder that it is for. One with no path is for all but catalogs. */
  encoding?: { name: string; path?: string }[];
}

export const encodingOption = (): Option =>
  new Option(
    '-e, --encoding <[path=]name>',
    'the encoding of sources and tables, or of one file or folder, such as gbk (repeatable; default: UTF-8)',
  ).argParser((given, earlier: EncodingOptions['encoding'] = []) => {
    const [, path, name = given] = /^(.+)=(.*)$/.exec(given) ?? [];
    const unknown = faultOfEncoding(name);
    if (unknown) throw new InvalidArgumentError(`It ${unknown}`);
    return [...earlier, { name, path: path && resolve(path) }];
  });

/**
 * Reads a file in the encoding that is named for the nearest path. This command writes catalogs as UTF-8, and they
 * are used beside a game's own GBK tables, so a catalog takes only an encoding that is named with a path.
 */
export function readInput(file: string, kind: 'source' | 'table' | 'catalog', options: EncodingOptions): string {
  const holds = (path?: string) => (path ? (resolve(file) + sep).startsWith(path + sep) : kind !== 'catalog');
  const named = options.encoding?.filter(({ path }) => holds(path));
  const encoding = named?.toSorted((a, b) => (a.path?.length ?? 0) - (b.path?.length ?? 0)).at(-1)?.name;
  const example = `${kind === 'catalog' || encoding ? `${file}=` : ''}${encoding ? 'utf-8' : 'gbk'}`;
  const advice = `Name its encoding, as in --encoding ${example}.`;
  return decodeText(readBytes(file), { file, encoding, advice, isLenient: kind === 'source' });
}
