// An operator's edit of a feature or a record. Nothing declares the types of their data, so a new value is checked
// against the values that the game itself has there: the default, and the present one.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { messageOf, RealmgateError, suggest } from '../../wire/index.js';
import { overwrite } from '../data/overwrite.js';
import { decode, encode, isPlain } from '../data/values.js';

type Data = Record<string, unknown>;

/** So many of a list's members say what the others are like. */
const MOST_MODELS = 100;

const fields = z.record(z.string(), z.json());

export const EDIT_BYTES = 1024 * 1024;

export const fieldEdit = {
  set: fields.describe('New values of top-level fields, written as they are stored.'),
  expect: fields.default({}).describe('The values that fields must still have, or else nothing changes.'),
  force: z.boolean().default(false).describe('Allows a new field, and a value that is unlike the old one.'),
};

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'a list';
  if (isPlain(value)) return 'an object';
  if (typeof value === 'string') return 'text';
  return `a ${typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value}`;
}

const membersOf = (value: unknown): unknown[] =>
  Array.isArray(value) || value instanceof Set || value instanceof Map ? [...value.values()] : [];

const valuesAt = (objects: Data[], key: string) =>
  objects.flatMap((one) => (Object.hasOwn(one, key) ? [one[key]] : []));

const unlike = (message: string) => new RealmgateError('invalid', `${message} Use "force" if that is meant.`);

/** Throws unless a value is like one of the models. Models that are all null say nothing. */
function checkLike(value: unknown, models: unknown[], path: string): void {
  if (models.every((model) => model === null || model === undefined)) return;
  const alike = models.filter((model) => kindOf(model) === kindOf(value));
  if (alike.length === 0)
    throw unlike(`${path} holds ${[...new Set(models.map(kindOf))].join(' or ')}, and not ${kindOf(value)}.`);
  if (alike.some((model) => isDeepStrictEqual(model, value))) return;
  if (isPlain(value)) {
    const objects = alike.filter(isPlain);
    const isInAll = (key: string) => objects.every((one) => Object.hasOwn(one, key));
    const missing = Object.keys(objects[0] ?? {}).find((key) => isInAll(key) && !Object.hasOwn(value, key));
    if (missing !== undefined) throw unlike(`${path} lacks "${missing}".`);
    for (const [key, member] of Object.entries(value)) checkLike(member, valuesAt(objects, key), `${path}.${key}`);
    return;
  }
  const olds = alike.flatMap(membersOf);
  const samples = olds.slice(0, MOST_MODELS);
  // A member that is as it was needs no model, however odd it is.
  const oldTexts = new Set(olds.map(textOf));
  for (const [at, member] of membersOf(value).entries())
    if (!oldTexts.has(textOf(member))) checkLike(member, samples, `${path}[${at}]`);
}

const textOf = (value: unknown) => JSON.stringify(encode(value, undefined, 'The value'));

function decoded(json: z.output<typeof fields>): Data {
  try {
    return Object.fromEntries(Object.entries(json).map(([key, value]) => [key, decode(value)]));
  } catch (error) {
    throw new RealmgateError('invalid', messageOf(error));
  }
}

/** Changes a transaction's copy of some data, or throws. `name` and `defaults` are those of its declaration. */
export function editFields(
  data: object,
  { name, defaults }: { name: string; defaults: object },
  { set, expect, force }: z.output<z.ZodObject<typeof fieldEdit>>,
): void {
  if (!isPlain(data)) throw new RealmgateError('data', `The data of "${name}" is not a plain object.`);
  for (const [key, value] of Object.entries(decoded(expect))) {
    if (!isDeepStrictEqual(data[key], value))
      throw new RealmgateError('conflict', `${name}.${key} has changed since it was read. Nothing was saved.`);
  }
  const values = decoded(set);
  for (const [key, value] of force ? [] : Object.entries(values)) {
    const models = valuesAt([data, { ...defaults }], key);
    if (models.length === 0) throw unlike(`${name} has no field "${key}".${suggest(key, Object.keys(data))}`);
    checkLike(value, models, `${name}.${key}`);
  }
  overwrite(data, { ...data, ...values });
}
