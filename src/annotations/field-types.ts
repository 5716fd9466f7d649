// How an annotated field lies in bytes.
import type { IntType, LeafType } from '../packets/index.js';
import type { BuilderCall } from './scan.js';
import { annotationError } from './source.js';
import { argumentOf, type StepOf } from './steps.js';

type FieldStep = StepOf<'field'>;

const MAX_BYTES = 0xffff;
const U32: IntType = { kind: 'int', bytes: 4, signed: false };
const CALL_BYTES = new Map([
  ['writebyte', 1],
  ['writesubcate', 1],
  ['writeword', 2],
  ['writedword', 4],
]);
const SIGN_PART =
  /\s*(?:(?<text>73\s*\$4\s*\$gbk)|(?<number>64\s*\$4(?!\d))|(?<counted>\$4\s*\$gbk)|(?<gbk>\$gbk)|\$(?<bytes>\d+)|(?<hex>[\da-f]{2}))/giy;

/** The parts of a field: one, unless its `NoCodeSign` lists several. In a format, strings are parameters. */
export function typesOf(field: FieldStep, isInFormat: boolean): LeafType[] {
  const types = field.call ? [typeOfCall(field, field.call, isInFormat)] : typesOfSign(field, field.sign ?? '');
  const isText = ({ kind, ...rest }: LeafType): boolean => kind === 'gbk' || ('holds' in rest && rest.holds === 'text');
  if (field.shownAs?.endsWith('Num') && types.every(isText)) {
    throw annotationError(field, `T[${field.shownAs}] is for numbers, and this field is text.`);
  }
  return types;
}

function sized(field: FieldStep, bytes: number): LeafType {
  if (!(bytes > 0 && bytes <= MAX_BYTES))
    throw annotationError(field, `A field has 1 to ${MAX_BYTES} bytes, not ${bytes}.`);
  if (field.shownAs === 'GBK') return { kind: 'gbk', length: bytes };
  if (field.shownAs === 'raw' || bytes > 8) return { kind: 'bytes', length: bytes };
  return field.isFormat && bytes === 4 ? { kind: 'template' } : { kind: 'int', bytes, signed: field.shownAs === 'Num' };
}

const numberParam = ({ shownAs }: FieldStep): LeafType => ({
  kind: 'param',
  holds: 'number',
  ...(shownAs === 'Num' && { signed: true }),
});

function typeOfCall(field: FieldStep, call: BuilderCall, isInFormat: boolean): LeafType {
  const name = call.name.toLowerCase();
  const { length, shownAs } = field;
  const bytes = CALL_BYTES.get(name);
  if (bytes !== undefined) {
    if (typeof length === 'number' && length !== bytes) {
      throw annotationError(field, `L[${length}] contradicts ${call.name}, which writes ${bytes}.`);
    }
    return sized(field, bytes);
  }
  switch (name) {
    case 'writeformat':
      return { kind: 'template' };
    case 'writeparam':
      return numberParam(field);
    case 'writestring':
      if (isInFormat) return { kind: 'param', holds: 'text' };
      return { kind: shownAs === 'raw' ? 'bytes' : 'gbk', length: length ?? 'rest' };
    case 'writepadding': {
      const count = typeof length === 'number' ? length : Number(argumentOf(call).replace(/^\(\w+\) ?|_/g, '') || NaN);
      if (Number.isInteger(count) && count >= 0 && count <= MAX_BYTES) {
        return shownAs ? sized(field, count) : { kind: 'padding', bytes: count };
      }
      if (length === undefined)
        throw annotationError(field, `Cannot tell the size of ${call.name}(${argumentOf(call)}). Add L[n].`);
    }
  }
  if (length === 'rest') return { kind: shownAs === 'GBK' ? 'gbk' : 'bytes', length };
  if (length !== undefined) return sized(field, length);
  const remedy = name === 'writefragment' ? '/* JS_F: To[Name@path/File.cs] */' : 'L[n] or NoCodeSign[…]';
  throw annotationError(field, `Cannot tell what ${call.name} writes. Describe it with ${remedy}.`);
}

function typesOfSign(field: FieldStep, sign: string): LeafType[] {
  const types: LeafType[] = [];
  let read = 0;
  for (const { 0: whole, groups = {} } of sign.matchAll(SIGN_PART)) {
    read += whole.length;
    const { text, number, counted, gbk, bytes, hex = '' } = groups;
    const last = types.at(-1);
    if (text) types.push({ kind: 'param', holds: 'text' });
    else if (number) types.push(numberParam(field));
    else if (counted) types.push({ kind: 'gbk', length: U32 });
    else if (gbk) types.push({ kind: 'gbk', length: field.length ?? 'rest' });
    else if (bytes) types.push(sized(field, Number(bytes)));
    else if (last?.kind === 'fixed') last.hex += hex.toLowerCase();
    else types.push({ kind: 'fixed', hex: hex.toLowerCase() });
  }
  if (read === sign.length) return types;
  throw annotationError(
    field,
    `Cannot read "${sign.slice(read, read + 40)}" in NoCodeSign, which takes $n, $gbk and pairs of hex digits.`,
  );
}
