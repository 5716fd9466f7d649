// Header constants: `byte[] PING = { 0x11, 0x00 }` in C#, `PING: Uint8Array.of(0x11, 0x00)` and the like in TypeScript.
import { parse } from 'node:path';
import { toHex } from '../packets/index.js';
import { suggest } from '../wire/index.js';
import type { StrippedSource } from './strip.js';
import { append } from './lists.js';
import type { BuilderCall } from './scan.js';
import { annotationError, type SourceFile } from './source.js';
import { argumentOf } from './steps.js';

const MAKER = String.raw`new\s*(?:byte\s*)?\[\d*\]\s*\{|(?:new\s+Uint8Array|(?:Uint8Array|Buffer)\.(?:of|from))\s*\(\s*\[?|[[{]`;
const BYTES = String.raw`(?:${MAKER})(?<numbers>[\s§]*(?:\(byte\)\s*)?\d(?:[\da-fx_\s§,]|\(byte\))*)[\]})]`;
const LITERAL = String.raw`(?:${BYTES}|(?:(?:fromHex|Buffer\.from)\()?["'](?<hex>[\da-f ]+)["'])`;
const NAME = String.raw`(?<![\p{L}\d_$])[\p{L}_$][\p{L}\d_$]*`;
const OWNER = String.raw`\b(?:class|namespace)\s+(?<type>${NAME})|\bconst\s+(?<object>${NAME})\s*=\s*(?:Object\.freeze\()?\{`;
const DECLARATIONS = new RegExp(String.raw`${OWNER}|(?<name>${NAME})\s*(?::[\w<>[\] ]+=|[:=])[\s§]*${LITERAL}`, 'giu');
const INLINE = new RegExp(`^${LITERAL}`, 'iu');

interface Constant {
  source: SourceFile;
  keys: string[];
  /** Nothing if it is not one or two bytes. */
  hex: string | undefined;
}

function hexOf({ numbers, hex }: Partial<Record<string, string>>): string | undefined {
  if (hex !== undefined)
    return /^(?:[\da-f]{2} ?){1,2}$/i.test(hex) ? hex.replaceAll(' ', '').toLowerCase() : undefined;
  const items = (numbers ?? '').replace(/\(byte\)|[\s§_]/g, '').split(',');
  const bytes = items.filter(Boolean).map(Number);
  return bytes.length <= 2 && bytes.every((byte) => byte <= 0xff) ? toHex(Uint8Array.from(bytes)) : undefined;
}

/** The ways to refer to a constant, best first: by its class or object, by its file's name, in its file, or by name alone. */
const keysOf = (name: string, owner: string, file: string, { path }: SourceFile): string[] => [
  `${name} of ${owner}`,
  `${name} in ${file.toLowerCase()}`,
  `${name} at ${path}`,
  name,
];

export class HeaderConstants {
  readonly #constants = new Map<string, Constant[]>();
  readonly #names = new Set<string>();

  constructor(files: StrippedSource[]) {
    for (const { source, text } of files) {
      let owner = '?';
      for (const { groups = {} } of text.matchAll(DECLARATIONS)) {
        const { name, type, object } = groups;
        owner = type ?? object ?? owner;
        if (name === undefined) continue;
        const constant = { source, keys: keysOf(name, owner, parse(source.path).name, source), hex: hexOf(groups) };
        this.#names.add(name);
        for (const key of constant.keys) append(this.#constants, key, constant);
      }
    }
  }

  /** The header that a `setDelimeter` call writes, in hex. */
  of(call: BuilderCall): string {
    const argument = argumentOf(call);
    const inline = INLINE.exec(argument)?.groups;
    const hex = inline ? hexOf(inline) : this.#find(call, argument).hex;
    if (hex === undefined) throw annotationError(call, `A header is one or two bytes, and ${argument} is not.`);
    return hex;
  }

  #find(call: BuilderCall, argument: string): Constant {
    const [name = '', qualifier = ''] = argument.replaceAll(' ', '').split('.').reverse();
    const wanted = keysOf(name, qualifier, qualifier, call.source);
    let candidates = wanted.map((key) => this.#constants.get(key)).find(Boolean) ?? [];
    for (const key of wanted) {
      const preferred = candidates.filter(({ keys }) => keys.includes(key));
      if (preferred.length > 0) candidates = preferred;
    }

    const [first] = candidates;
    if (!first) {
      const hint = suggest(name, [...this.#names]);
      throw annotationError(call, `No file that was read declares the header ${argument}.${hint}`);
    }
    const other = candidates.find(({ hex }) => hex !== first.hex);
    if (other)
      throw annotationError(
        call,
        `The header ${argument} has two values, in ${first.source.path} and ${other.source.path}.`,
      );
    return first;
  }
}
