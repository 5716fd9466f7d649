import { RealmgateError } from '../wire/index.js';
import { checkCommitSize, checkId, refusal, serialize } from './limits.js';
import type { CommitWrite, Doc, Expectation, Expected, Fields, Write } from './store.js';

/** One checked write to one document. It holds text, and so shares nothing with its caller. */
export interface Edit {
  kind: 'put' | 'patch' | 'remove';
  table: string;
  id: string;
  /** The JSON of the document, or of a patch's fields. */
  text: string;
  expect: Expectation | undefined;
}

/** What became of edits: for each one that took effect, the JSON that it left, and for each that was refused, why. */
export type Outcomes = Map<Edit, string | undefined | RealmgateError>;

const HEAD_CHARACTERS = 1024;
const PLAIN_FIELDS = /^\{(?:"(?:[^"\\]|\\.)*":(?:"(?:[^"\\]|\\.)*"|[\w.+-]+),)+/;

export const parseDoc = (text: string): Doc => JSON.parse(text) as Doc;

/** Names a document among those of all tables. */
export const pathOf = ({ table, id }: Pick<Edit, 'table' | 'id'>): string => `${table}/${id}`;

export function putEdit(table: string, { doc, expect }: Write): Edit {
  const { id } = doc;
  checkId(id);
  return { kind: 'put', table, id, text: serialize(id, doc), expect: copy(id, expect) };
}

export function patchEdit(table: string, id: string, fields: Fields, expect: Expected = {}): Edit {
  checkId(id);
  return { kind: 'patch', table, id, text: serialize(id, withoutId(id, fields)), expect: copy(id, expect) };
}

export function removeEdit(table: string, id: string, expect: Expectation | undefined): Edit {
  checkId(id);
  return { kind: 'remove', table, id, text: '{}', expect: copy(id, expect) };
}

export function commitEdits(writes: CommitWrite[]): Edit[] {
  const paths = new Set<string>();
  let bytes = 0;
  return writes.map((write) => {
    const edit = editOf(write);
    if (paths.size === paths.add(pathOf(edit)).size) throw refusal(edit.id, 'a commit names it twice');
    checkCommitSize(paths.size, (bytes += Buffer.byteLength(edit.text)));
    return edit;
  });
}

/** Plugins run with no type check, and a write that lacks its document must not pass for a removal. */
function editOf(write: Partial<Write & { id: string; remove: boolean }> & { table: string }): Edit {
  const { table, doc, id, remove, expect } = write;
  if (doc && !remove) return putEdit(table, { doc, expect });
  if (!doc && remove && id !== undefined) return removeEdit(table, id, expect);
  throw new RealmgateError('invalid', 'A write of a commit is { table, doc } or { table, id, remove: true }.');
}

/** The JSON that an edit leaves, if its expectation is met. */
export function applied(before: string | undefined, { kind, text }: Edit): string | undefined {
  if (kind === 'patch') return before && JSON.stringify({ ...parseDoc(before), ...parseDoc(text) });
  return kind === 'put' ? text : undefined;
}

/** Applies a document's edits to its JSON in order, and gives the JSON that is left. */
export function replay(before: string | undefined, edits: Edit[], outcomes?: Outcomes): string | undefined {
  let text = before;
  for (const edit of edits) {
    if (!meets(text, edit.expect)) continue;
    text = applied(text, edit);
    outcomes?.set(edit, text);
  }
  return text;
}

/** A document's first fields, up to the first that holds an object or a list. A stamp is read without a player's data. */
function headOf(text: string): Fields {
  const [head] = PLAIN_FIELDS.exec(text.slice(0, HEAD_CHARACTERS)) ?? [];
  return head ? parseDoc(`${head.slice(0, -1)}}`) : {};
}

export function meets(text: string | undefined, expect: Expectation | undefined): boolean {
  if (expect === undefined) return true;
  if (expect === 'absent') return text === undefined;
  if (text === undefined) return false;
  let doc = headOf(text);
  return Object.entries(expect).every(([name, value]) => {
    if (!Object.hasOwn(doc, name)) doc = parseDoc(text);
    return (Object.hasOwn(doc, name) ? doc[name] : null) === value;
  });
}

function copy(id: string, expect: Expectation | undefined): Expectation | undefined {
  if (typeof expect !== 'object') return expect;
  const expected = withoutId(id, expect);
  // An undefined version must not turn into a write without a condition.
  for (const [name, value] of Object.entries<unknown>(expected))
    if (value === undefined || (typeof value === 'object' && value !== null))
      throw refusal(id, `the expected "${name}" must be text, a number, a boolean or null`);
  serialize(id, expected);
  return expected;
}

function withoutId<Value>(id: string, { id: named, ...rest }: Record<string, Value>): Record<string, Value> {
  if (named !== undefined && named !== id) throw refusal(id, 'its id cannot differ');
  return rest;
}
