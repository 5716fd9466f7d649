// --encoding, which every `packets` command has.
import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { decodeText, faultOfEncoding } from '../../text-files/index.js';
import { onPath, readBytes } from './files.js';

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
    return [...earlier, { name, path: path && onPath('read', path, (one) => realpathSync(one)) }];
  });

type InputKind = 'source' | 'table' | 'catalog';

/**
 * The encoding that is named for the nearest path. This command writes catalogs as UTF-8, and they are used beside a
 * game's own GBK tables, so a catalog takes only an encoding that is named with a path.
 */
export function encodingOf(file: string, kind: InputKind, options: EncodingOptions): string | undefined {
  const isIn = (path: string) => (realpathSync(file) + sep).startsWith(path + sep);
  const named = options.encoding?.filter(({ path }) => (path ? isIn(path) : kind !== 'catalog'));
  return named?.toSorted((a, b) => (a.path?.length ?? 0) - (b.path?.length ?? 0)).at(-1)?.name;
}

export function readInput(file: string, kind: InputKind, options: EncodingOptions): string {
  const [bytes, encoding] = [readBytes(file), encodingOf(file, kind, options)];
  const example = `${kind === 'catalog' || encoding ? `${file}=` : ''}${encoding ? 'utf-8' : 'gbk'}`;
  const advice = `Name its encoding, as in --encoding ${example}.`;
  return decodeText(bytes, { file, encoding, advice, isLenient: kind === 'source' });
}
