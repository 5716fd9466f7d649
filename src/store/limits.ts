import { RealmgateError } from '../wire/index.js';

// Every store has the same limits, so that what works on a laptop can move to a cluster.
const MAX_ID_BYTES = 3072;
const MAX_DEPTH = 128;
export const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;
const MAX_COMMIT = { writes: 1000, bytes: 16 * 1024 * 1024 };
export const TOO_LARGE = 'it is larger than 4 MiB';

/** Matches text with half of a surrogate pair in it, which UTF-8 cannot hold. */
export const ILL_FORMED = /\p{Surrogate}/u;
const RESERVED_FIELD = /^\$(reql_type\$|realmgate_)/;

export function checkTable(table: string): void {
  if (!/^\w{1,64}$/.test(table))
    throw new RealmgateError('invalid', `A table's name is 1 to 64 letters, digits or underscores, not "${table}".`);
}

export function checkId(id: unknown): asserts id is string {
  if (typeof id !== 'string') throw new RealmgateError('invalid', `A document's id must be text, not ${typeof id}.`);
  if (ILL_FORMED.test(id)) throw refusal(id, 'its id is not well-formed Unicode');
  if (Buffer.byteLength(id) > MAX_ID_BYTES) throw refusal(id, `its id is longer than ${MAX_ID_BYTES} bytes`);
}

export function checkCommitSize(writes: number, bytes: number): void {
  if (writes > MAX_COMMIT.writes || bytes > MAX_COMMIT.bytes)
    throw new RealmgateError('invalid', 'A commit may write 1,000 documents, and 16 MiB in all.');
}

/** The JSON of a document's fields. Refuses whatever would not come back as it was written. */
export function serialize(id: string, fields: object): string {
  const fault = faultIn(fields, 0);
  if (fault) throw refusal(id, `${fault.path.slice(0, 8).join('.') || 'it'} ${fault.problem}`);
  const name = Object.keys(fields).find((name) => RESERVED_FIELD.test(name) || ILL_FORMED.test(name));
  if (name) throw refusal(id, `${JSON.stringify(name)} cannot name a top-level field`);
  const text = JSON.stringify(fields);
  if (isTooLarge(text)) throw refusal(id, TOO_LARGE);
  return text;
}

/** A character takes at most three bytes, so most documents need no counting. */
export const isTooLarge = (text: string): boolean =>
  3 * text.length > MAX_DOCUMENT_BYTES && Buffer.byteLength(text) > MAX_DOCUMENT_BYTES;

export function refusal(id: string, reason: string): RealmgateError {
  const shown = JSON.stringify(id.length > 60 ? `${id.slice(0, 60)}…` : id);
  return new RealmgateError('invalid', `The store cannot hold the document ${shown}: ${reason}.`);
}

function faultIn(value: unknown, depth: number): { path: (string | number)[]; problem: string } | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : notJson(String(value));
  if (typeof value !== 'object') return notJson(value === undefined ? 'undefined' : `a ${typeof value}`);
  if (depth >= MAX_DEPTH) return { path: [], problem: `is nested more than ${MAX_DEPTH} deep, or holds itself` };
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const fault = faultIn(value[index], depth + 1);
      if (fault) return { ...fault, path: [index, ...fault.path] };
    }
    return;
  }
  if (!isRecord(value)) return notJson(`a ${value.constructor.name}`);
  for (const name in value) {
    // An undefined member is an optional one left out.
    const fault = value[name] === undefined ? undefined : faultIn(value[name], depth + 1);
    if (fault) return { ...fault, path: [name, ...fault.path] };
  }
}

const notJson = (what: string) => ({ path: [], problem: `is ${what}, which is not JSON` });

const isRecord = (value: object): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]' &&
  !('toJSON' in value && typeof value.toJSON === 'function');
