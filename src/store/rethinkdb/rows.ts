// A document is its own row, except where RethinkDB would refuse or reinterpret it.
import { createHash } from 'node:crypto';
import { parseDoc } from '../edits.js';
import { ILL_FORMED } from '../limits.js';
import type { Doc, Fields, Json } from '../store.js';
import { SERVERS_TABLE } from '../tables.js';

/** A row's primary key. It is a number only in a row that someone else wrote. */
export type RowKey = string | number;

export const MAX_KEY_BYTES = 127;
/** Starts every name that is ours. */
export const MARK = '$realmgate_';
/** The field with the id of a row whose key is a hash. */
export const ID = `${MARK}id`;
/** The field in which a commit keeps its write to a row, until the commit is decided. */
export const STAGED = `${MARK}commit`;
/** The only member of an object that stands for a field's value, and holds its JSON. */
const TEXT = `${MARK}json`;
const MAX_ELEMENTS = 100_000;
/** Pseudo-types, our own marks, and the escapes of lone surrogates. */
const AWKWARD = /\$reql_type\$|\$realmgate_|\\ud[89a-f]/;
/** A date exactly as RethinkDB gives it, which therefore goes back as one. */
const DATE =
  /^\{"\$reql_type\$":"TIME","epoch_time":\d{1,10}(\.\d{1,3})?,"timezone":"(\+(0\d|1[0-2])|-(0[1-9]|1[0-2])):[03]0"\}$/;

/** JSON with fewer commas cannot hold an array that is too long for RethinkDB. */
const hasFewCommas = (text: string) =>
  text.length < MAX_ELEMENTS || text.split(',', MAX_ELEMENTS).length < MAX_ELEMENTS;
const isPlain = (text: string) => hasFewCommas(text) && !AWKWARD.test(text);

export function keyOf(id: string): string {
  const fits = Buffer.byteLength(id) <= MAX_KEY_BYTES && !id.includes('\0') && !id.startsWith(MARK);
  return fits ? id : MARK + createHash('sha256').update(id).digest('base64url');
}

/** The number that an id may stand for, in the one table whose rows others write. */
export const numberOf = (table: string, id: string): number | undefined =>
  table === SERVERS_TABLE && /^(0|-?[1-9]\d{0,14})$/.test(id) ? Number(id) : undefined;

/** The JSON of the row for a document's JSON. */
export function toRow(text: string, id: string, key: RowKey): string {
  if (key === id) return toFields(text);
  const row = { ...wrapAll(parseDoc(text)), id: key };
  return JSON.stringify(typeof key === 'string' ? { ...row, [ID]: id } : row);
}

/** The same for some fields of a document. */
export const toFields = (text: string): string => (isPlain(text) ? text : JSON.stringify(wrapAll(parseDoc(text))));

/** A commit's write, as it waits in its row. */
export interface StagedWrite {
  commit: string;
  /** The JSON of the new row, or null for a removal. */
  after: string | null;
  /** There was no row, and this one only carries the write. */
  isPlaceholder: boolean;
}

/** What a row's JSON holds: a document, and maybe a commit's write to it. */
export interface ParsedRow {
  id: string;
  key: RowKey;
  /** As it is without that write. */
  doc: Doc | undefined;
  staged?: StagedWrite;
}

export function parseRow(text: string): ParsedRow {
  const row = JSON.parse(text) as { id: RowKey; [STAGED]?: StagedWrite } & Fields;
  const key = row.id;
  if (!text.includes(MARK)) return { id: idText(key), key, doc: Object.assign(row, { id: idText(key) }) };
  const { [ID]: storedId = key, [STAGED]: staged, ...fields } = row;
  const id = idText(storedId);
  return { id, key, staged, doc: staged?.isPlaceholder ? undefined : { ...mapValues(fields, unwrap), id } };
}

/** The document that a staged write leaves. */
export const docAfter = ({ after }: StagedWrite): Doc | undefined => (after === null ? undefined : parseRow(after).doc);

const idText = (id: Json | undefined) => (typeof id === 'string' ? id : JSON.stringify(id));

const mapValues = (fields: Fields, map: (value: Json) => Json): Fields =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, map(value)]));

const wrapAll = (fields: Fields) => mapValues(fields, wrap);

function wrap(value: Json): Json {
  const text = JSON.stringify(value);
  const native = typeof value === 'string' ? !ILL_FORMED.test(value) : isPlain(text) || DATE.test(text);
  return native ? value : { [TEXT]: text };
}

function unwrap(value: Json): Json {
  const text = typeof value === 'object' && !Array.isArray(value) ? value?.[TEXT] : undefined;
  try {
    return typeof text === 'string' ? (JSON.parse(text) as Json) : value;
  } catch {
    // Spoilt by hand. Its reader will find it malformed, and the rest of the table is still served.
    return value;
  }
}
