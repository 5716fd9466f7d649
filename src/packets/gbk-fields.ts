import { hasOwn } from '../wire/index.js';
import { gbkCodec, paramCodec } from './codecs/gbk.js';
import { throwPacketError, describeValue } from './codecs/misfit.js';
import { u32 } from './codecs/numbers.js';
import { field, lengthOf, type Field, type FieldLength, type Flat } from './field.js';
import { t } from './t.js';

/** What to write for a character that GBK lacks. Left out, such a character is an error. */
export interface GbkOptions {
  replacement?: string;
}

/** GBK text: to the end of the body, in a fixed number of bytes, or after a count of bytes. */
export function gbk(length: FieldLength = 'rest', options: GbkOptions = {}): Field<string> {
  const declared = lengthOf(length);
  return field({ kind: 'gbk', length: declared, ...options }, gbkCodec(declared, options.replacement));
}

interface ParamValues {
  number: number;
  text: string;
  either: number | string;
}
type Params = Readonly<Record<string, keyof ParamValues>>;

function param(holds: string, options: GbkOptions): Field<number | string> {
  if (holds !== 'number' && holds !== 'text' && holds !== 'either') {
    throwPacketError(`A parameter is 'number', 'text' or 'either', not ${describeValue(holds)}.`);
  }
  const type = { kind: 'param', holds, ...options } as const;
  return field(type, paramCodec(type));
}

/** A Feather format: a template `id` and any `params`, to the end of the body. */
export function format(
  params?: 'rest',
  options?: GbkOptions,
): Field<{ id: number; params: readonly (number | string)[] }, { id: number; params: (number | string)[] }>;
/** A Feather format: a template `id` and exactly these parameters. */
export function format<const P extends Params>(
  params: P,
  options?: GbkOptions,
): Field<Flat<{ id: number } & { -readonly [K in keyof P]: ParamValues[P[K]] }>>;
export function format(params: Params | 'rest' = 'rest', options: GbkOptions = {}): Field {
  const id = field({ kind: 'template' }, u32);
  if (params === 'rest') return t.struct({ id, params: t.array(param('either', options), 'rest') });
  if (hasOwn(params, 'id')) throwPacketError('A parameter cannot be named "id", which is the template id.');
  const named = Object.entries(params).map(([name, holds]) => [name, param(holds, options)] as const);
  return t.struct({ id, ...Object.fromEntries(named) });
}
