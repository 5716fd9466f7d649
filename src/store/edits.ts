import type { RealmgateError } from '../wire/index.js';
import { checkId, refusal, serialize } from './limits.js';
import type { Doc, Expectation, Expected, Fields, Removal, Write } from './store.js';

/** One checked write to one document. It holds text, and so shares nothing with its caller. */
export interface Edit {
  kind: 'put' | 'patch' | 'remove';
  id: string;
  /** The JSON of the document, or of a patch's fields. */
  text: string;
  expect: Expectation | undefined;
}

/** What became of edits: for each one that took effect, the JSON that it left, and for each that was refused, why. */
export type Outcomes = Map<Edit, string | undefined | RealmgateError>;

export const parseDoc = (text: string): Doc => JSON.parse(text) as Doc;

export function putEdit({ doc, expect }: Write): Edit {
  const { id } = doc;
  checkId(id);
  return { kind: 'put', id, text: serialize(id, doc), expect: typeof expect === 'object' ? copy(id, expect) : expect };
}

export function patchEdit(id: string, fields: Fields, expect: Expected = {}): Edit {
  checkId(id);
  return { kind: 'patch', id, text: serialize(id, withoutId(id, fields)), expect: copy(id, expect) };
}

export function removeEdit({ id, expect = {} }: Removal): Edit {
  checkId(id);
  return { kind: 'remove', id, text: '{}', expect: copy(id, expect) };
}

/** Applies a document's edits to its JSON in order, and gives the JSON that is left. */
export function replay(before: string | undefined, edits: Edit[], outcomes?: Outcomes): string | undefined {
  let text = before;
  for (const edit of edits) {
    if (!meets(text, edit.expect)) continue;
    if (edit.kind === 'put') text = edit.text;
    else if (edit.kind === 'remove') text = undefined;
    else text &&= JSON.stringify({ ...parseDoc(text), ...parseDoc(edit.text) });
    outcomes?.set(edit, text);
  }
  return text;
}

function meets(text: string | undefined, expect: Expectation | undefined): boolean {
  if (expect === undefined) return true;
  if (expect === 'absent') return text === undefined;
  if (text === undefined) return false;
  let doc: Doc | undefined;
  return Object.entries(expect).every(([name, value]) => {
    doc ??= parseDoc(text);
    return (Object.hasOwn(doc, name) ? doc[name] : null) === value;
  });
}

function copy(id: string, expect: Expected): Expected {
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
