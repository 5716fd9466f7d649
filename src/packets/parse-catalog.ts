import { en } from 'zod/locales';
import * as z from 'zod/mini';
import { messageOf, parseJsonFile } from '../wire/index.js';
import { checkCallFields } from './calls/define.js';
import { catalogOf, descriptionsIn, type Description } from './catalog.js';
import { isRecord } from './codecs/containers.js';
import { MAX_DECLARED_SIZE } from './codecs/length.js';
import { describeValue, throwPacketError } from './codecs/misfit.js';
import type { Catalog, FieldDescription, FieldType } from './description.js';
import type { EntityDescription } from './entities/define.js';
import { resolveSignature } from './resolve.js';

/** Levels of JSON, which is about 30 structs inside one another. */
const MAX_NESTING = 100;

const between = (min: number, max: number) => z.int().check(z.gte(min), z.lte(max));
const text = z.optional(z.string());
const texts = z.optional(z.array(z.string()));
const flag = z.optional(z.boolean());
const size = between(0, MAX_DECLARED_SIZE);
const int = z.object({ kind: z.literal('int'), bytes: between(1, 8), signed: z.boolean(), bigEndian: flag });
const varuint = z.object({ kind: z.literal('varuint') });
const length = z.union([size, int, varuint, z.literal('rest')], 'expected a size, an integer type or "rest"');

const fieldType: z.ZodMiniType<FieldType> = z.discriminatedUnion('kind', [
  int,
  varuint,
  z.object({ kind: z.literal('varint') }),
  z.object({ kind: z.literal('quantized'), step: z.number() }),
  z.object({ kind: z.literal('angle') }),
  z.object({ kind: z.literal('enum'), values: z.array(z.string()) }),
  z.object({ kind: z.literal('float'), bytes: z.literal([4, 8]), bigEndian: flag }),
  z.object({ kind: z.literal(['bool', 'char', 'decimal', 'string']) }),
  z.object({ kind: z.literal('gbk'), length, replacement: text }),
  z.object({ kind: z.literal('bytes'), length }),
  z.object({ kind: z.literal('padding'), bytes: size }),
  z.object({ kind: z.literal('fixed'), hex: z.string() }),
  z.object({ kind: z.literal('template') }),
  z.object({ kind: z.literal('param'), holds: z.enum(['number', 'text', 'either']), signed: flag, replacement: text }),
  z.object({ kind: z.literal('object'), holds: text }),
  z.object({ kind: z.literal('struct'), fields: z.array(z.lazy(() => field)) }),
  z.object({ kind: z.literal('array'), of: z.lazy(() => fieldType), length }),
  z.object({ kind: z.literal('optional'), of: z.lazy(() => fieldType) }),
  z.object({ kind: z.literal('map'), key: z.lazy(() => field), value: z.lazy(() => field), maxEntries: size }),
]);

const field: z.ZodMiniType<FieldDescription> = z.object({
  name: z.string(),
  type: fieldType,
  doc: text,
  lookup: z.optional(z.object({ table: z.string(), columns: texts })),
  display: z.optional(z.object({ name: z.string(), args: texts })),
  mark: text,
});

const packet = {
  name: z.string(),
  doc: text,
  sentBy: z.optional(z.enum(['server', 'client'])),
  steers: z.optional(z.object({ entity: z.string(), rate: between(1, 240) })),
  source: z.optional(z.object({ file: z.string(), line: z.int() })),
  signatures: z.array(z.object({ name: text, fields: z.array(field) })).check(z.minLength(1)),
};
const address = { tag: between(0, 0xff), subject: between(0, 0xffff) };
const call = z.object({ name: z.string(), ...address, doc: text, request: z.array(field), reply: z.array(field) });
const entity = z.object({
  name: z.string(),
  type: between(0, 0xffff),
  doc: text,
  fields: z.array(field),
  private: z.array(field),
  position: z.optional(z.tuple([z.string(), z.string()])),
});
const header = z.string().check(z.toLowerCase(), z.regex(/^([\da-f]{2}){1,2}$/, 'expected one or two bytes of hex'));

const catalog: z.ZodMiniType<Catalog> = z.object({
  version: z.literal(1),
  packets: z.array(
    z.discriminatedUnion('framing', [
      z.object({ ...packet, framing: z.literal('darkrift'), ...address }),
      z.object({ ...packet, framing: z.literal('feather'), header }),
    ]),
  ),
  calls: z.optional(z.array(call)),
  entities: z.optional(z.array(entity)),
});

function checkNesting(data: unknown, depth = 0): void {
  if (depth > MAX_NESTING) throwPacketError(`The catalog nests more than ${MAX_NESTING} levels deep.`);
  if (isRecord(data)) for (const inner of Object.values(data)) checkNesting(inner, depth + 1);
}

function parseJson(json: string): unknown {
  try {
    return parseJsonFile(json.replace(/^\uFEFF/, ''));
  } catch (error) {
    return throwPacketError(`The catalog is not JSON: ${messageOf(error)}`);
  }
}

/** Each field of an entity has a layout of its own. */
function checkEntityFields(description: EntityDescription): void {
  const names = new Set(['id']);
  for (const one of [...description.fields, ...description.private]) {
    if (names.has(one.name)) throwPacketError(`It has ${describeValue(one.name)} twice.`);
    names.add(one.name);
    if (resolveSignature({ fields: [one] }).members[0]?.resolved.codec.valueless)
      throwPacketError(`The field ${describeValue(one.name)} has no value.`);
  }
}

function checkLayouts(description: Description): void {
  if ('signatures' in description) return description.signatures.forEach(resolveSignature);
  if ('private' in description) return checkEntityFields(description);
  checkCallFields(description);
  for (const fields of [description.request, description.reply]) resolveSignature({ fields });
}

/** A checked copy of a catalog, from its JSON text or the parsed data. Anything wrong is a `packet` error. */
export function parseCatalog(source: unknown): Catalog {
  const data = typeof source === 'string' ? parseJson(source) : source;
  checkNesting(data);
  const result = catalog.safeParse(data, { error: en().localeError });
  if (!result.success) {
    const [{ path, message } = { path: [], message: '' }] = result.error.issues;
    throwPacketError(`The catalog is wrong at ${z.core.toDotPath(path) || 'its top'}: ${message}.`);
  }
  const descriptions = descriptionsIn(result.data);
  for (const description of descriptions) {
    try {
      checkLayouts(description);
    } catch (error) {
      throwPacketError(`The catalog is wrong in ${description.name}: ${messageOf(error)}`);
    }
  }
  return catalogOf(descriptions);
}
