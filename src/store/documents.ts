import type { Doc, Expectation } from './store.js';

export const parseDoc = (text: string): Doc => JSON.parse(text) as Doc;

/** Whether a stored document, or its absence, is what a write expects. */
export function meets(doc: Doc | undefined, expect: Expectation | undefined): boolean {
  if (expect === undefined) return true;
  if (expect === 'absent' || !doc) return expect === 'absent' && !doc;
  return Object.entries(expect).every(([name, value]) => (Object.hasOwn(doc, name) ? doc[name] : null) === value);
}
