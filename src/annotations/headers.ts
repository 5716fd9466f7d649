// Header constants: `byte[] PING = { 0x11, 0x00 }` in C#, `PING: Uint8Array.of(0x11, 0x00)` and the like in TypeScript.
import { parse } from 'node:path';
import { toHex } from '../packets/index.js';
import { suggest } from '../wire/index.js';
import type { Code } from './code.js';
import type { Call } from './scan.js';
import { fault, type Source } from './source.js';
import { argumentOf } from './steps.js';

const MAKER = String.raw`new\s*(?:byte\s*)?\[\d*\]\s*\{|(?:new\s+Uint8Array|(?:Uint8Array|Buffer)\.(?:of|from))\s*\(\s*\[?|[[{]`;
const BYTES = String.raw`(?:${MAKER})(?<numbers>[\s§]*(?:\(byte\)\s*)?\d(?:[\da-fx_\s§,]|\(byte\))*)[\]})]`;
const LITERAL = String.raw`(?:${BYTES}|(?:(?:fromHex|Buffer\.from)\()?["'](?<hex>[\da-f ]+)["'])`;
const NAME = String.raw`(?<![\p{L}\d_$])[\p{L}_$][\p{L}\d_$]*`;
const OWNER = String.raw`\b(?:class|namespace)\s+(?<type>${NAME})|\bconst\s+(?<object>${NAME})\s*=\s*(?:Object\.freeze\()?\{`;
const DECLARATIONS = new RegExp(String.raw`${OWNER}|(?<name>${NAME})\s*(?::[\w<>[\] ]+=|[:=])[\s§]*${LITERAL}`, 'giu');
const INLINE = new RegExp(`^${LITERAL}`, 'iu');

interface Constant {
  source: Source;
  /** The class or object that it is part of. */
  owner: string | undefined;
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

export class Headers {
  readonly #constants = new Map<string, Constant[]>();

  constructor(files: Code[]) {
    for (const { source, text } of files) {
      let owner: string | undefined;
      for (const { groups = {} } of text.matchAll(DECLARATIONS)) {
        const { name, type, object } = groups;
        if (name === undefined) owner = type ?? object;
        else if (this.#constants.has(name)) this.#constants.get(name)?.push({ source, owner, hex: hexOf(groups) });
        else this.#constants.set(name, [{ source, owner, hex: hexOf(groups) }]);
      }
    }
  }

  /** The header that a `setDelimeter` call writes, in hex. */
  of(call: Call): string {
    const argument = argumentOf(call);
    const inline = INLINE.exec(argument)?.groups;
    const hex = inline ? hexOf(inline) : this.#find(call, argument).hex;
    if (hex === undefined) throw fault(call, `A header is one or two bytes, and ${argument} is not.`);
    return hex;
  }

  #find(call: Call, argument: string): Constant {
    const [name = '', qualifier] = argument.replaceAll(' ', '').split('.').reverse();
    const preferences: ((constant: Constant) => boolean)[] = [
      ({ owner }) => qualifier !== undefined && owner === qualifier,
      ({ source }) => parse(source.path).name.toLowerCase() === qualifier?.toLowerCase(),
      ({ source }) => source === call.source,
    ];
    let candidates = this.#constants.get(name) ?? [];
    for (const isPreferred of preferences)
      if (candidates.some(isPreferred)) candidates = candidates.filter(isPreferred);

    const [first] = candidates;
    if (!first) {
      const hint = suggest(name, [...this.#constants.keys()]);
      throw fault(call, `No file that was read declares the header ${argument}.${hint}`);
    }
    const rival = candidates.find(({ hex }) => hex !== first.hex);
    if (rival)
      throw fault(call, `The header ${argument} has two values, in ${first.source.path} and ${rival.source.path}.`);
    return first;
  }
}
