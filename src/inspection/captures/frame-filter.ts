// The search that the page's filter and `decode --find` share.
import { encodeGbk, fromHex, type PlainValue, toHex } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { InspectedField } from '../inspection.js';
import { type Legend, shownValueOf } from '../legend.js';
import type { Side } from './conversation.js';
import type { FrameLabel, ReadFrame } from './read-frames.js';

/** Whether a frame passes. It calls `read` only if the label does not decide. */
export type FrameFilter = (label: FrameLabel, read: () => ReadFrame) => boolean;

/** `not` or `-`, then perhaps a name and an operator, then a word. Quotes hold words together. */
const TERM = /(not\s+|-(?=[^\s\d]))?(?:("[^"]*"|[^\s"=<>:!]+)(?:(:)|\s*(!=|<=|>=|=|<|>)\s*))?("[^"]*"?|\S+)/gi;
const NUMBER = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|0x[\da-f]+)$/;
const STATUSES = ['problem', 'matched', 'partial', 'unknown', 'damaged'];

const unquoted = (word: string): string => word.replace(/^"|"$/g, '');
const invalid = (message: string) => new RealmgateError('invalid', message);
const lowerAscii = (byte = 0): number => (byte >= 65 && byte <= 90 ? byte + 32 : byte);

function includes(bytes: Uint8Array, wanted: Uint8Array, fold: (byte?: number) => number | undefined): boolean {
  for (let start = 0; start + wanted.length <= bytes.length; start++) {
    let at = 0;
    while (at < wanted.length && fold(bytes[start + at]) === fold(wanted[at])) at++;
    if (at === wanted.length) return true;
  }
  return false;
}

type ValueTest = (value: PlainValue) => boolean;

/** Whether `test` holds for a field's value, or for what the legend makes of it. With `name`, only for such fields. */
function hasValue({ fields }: ReadFrame, legend: Legend, test: ValueTest, name?: string): boolean {
  const within = (value: PlainValue, isNamed: boolean): boolean =>
    typeof value === 'object' && value && !(value instanceof Uint8Array)
      ? Object.entries(value).some(([key, member]) => within(member, isNamed || key.toLowerCase() === name))
      : isNamed && test(value);
  const among = (nodes: InspectedField[], outer: InspectedField[][], isInNamed: boolean): boolean => {
    const scopes = [nodes, ...outer];
    return nodes.some((node) => {
      const isNamed = isInNamed || node.name.toLowerCase() === name;
      if (node.children) return among(node.children, scopes, isNamed);
      const value = isNamed || node.field.type.kind === 'object' ? shownValueOf(node) : undefined;
      if (value !== undefined && within(value, isNamed)) return true;
      const meaning = isNamed ? legend.meaningOf(node, scopes) : undefined;
      return meaning !== undefined && 'text' in meaning && test(meaning.text);
    });
  };
  return among(fields, [], name === undefined);
}

/** A whole number is a bigint, so that 64-bit ids compare exactly. */
const numberIn = (word: string): number | bigint | undefined =>
  NUMBER.test(word) ? (/^(?:-?\d+|0x.*)$/.test(word) ? BigInt(word) : Number(word)) : undefined;

const isNumber = (value: PlainValue) => typeof value === 'number' || typeof value === 'bigint';

function equalTo(word: string): ValueTest {
  const number = numberIn(word);
  return (value) => {
    if (isNumber(value) && number !== undefined) return value >= number && value <= number;
    if (value instanceof Uint8Array) return value.length * 2 === word.length && toHex(value) === word;
    return (typeof value === 'object' ? 'null' : String(value).toLowerCase()) === word;
  };
}

function comparison(name: string, operator: string, word: string, legend: Legend): FrameFilter {
  const has = (frame: ReadFrame, test: ValueTest) => hasValue(frame, legend, test, name);
  const isEqual = equalTo(word);
  if (operator === '=') return (_, read) => has(read(), isEqual);
  if (operator === '!=') return (_, read) => has(read(), () => true) && !has(read(), isEqual);
  const limit = numberIn(word);
  if (limit === undefined) throw invalid(`${name}${operator} needs a number, and "${word}" is none.`);
  const isBeyond: ValueTest = (value) => isNumber(value) && (operator.startsWith('<') ? value < limit : value > limit);
  return (_, read) => has(read(), (value) => isBeyond(value) || (operator.endsWith('=') && isEqual(value)));
}

/** A value that is this number or holds this text. Bytes that no field explains are searched as UTF-8 and GBK. */
function content(typed: string, legend: Legend): FrameFilter {
  const word = typed.toLowerCase();
  const isEqual = equalTo(word);
  const spellings = [new TextEncoder().encode(typed), encodeGbk(typed, { replacement: '\x7f' })];
  const isIn = (bytes: Uint8Array) => spellings.some((spelling) => includes(bytes, spelling, lowerAscii));
  const test: ValueTest = (value) =>
    typeof value === 'string'
      ? value.toLowerCase().includes(word)
      : value instanceof Uint8Array
        ? isIn(value)
        : isEqual(value);
  return ({ status }, read) => hasValue(read(), legend, test) || (status !== 'matched' && isIn(read().frame.bytes));
}

function oneOf(key: string, word: string, words: string[]): void {
  if (!words.includes(word))
    throw invalid(`${key}: takes ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words)}.`);
}

function keyed(key: string, typed: string, legend: Legend): FrameFilter | undefined {
  const word = typed.toLowerCase();
  if (key === 'text') return content(typed, legend);
  if (key === 'packet') return ({ name }) => name.replaceAll('"', '').toLowerCase() === word;
  if (key === 'from') return (oneOf(key, word, ['client', 'server']), ({ from }) => from === word);
  if (key === 'is') {
    oneOf(key, word, STATUSES);
    return ({ status }) => (word === 'problem' ? status !== 'matched' : status === word);
  }
  if (key !== 'hex') return undefined;
  const wanted = fromHex(word.replace(/^0x/, ''));
  return (_, read) => includes(read().frame.bytes, wanted, (byte) => byte);
}

/** Gives nothing for an empty query. One that makes no sense is an error. */
export function parseFilter(query: string, legend: Legend): FrameFilter | undefined {
  const terms = Array.from(
    query.matchAll(TERM),
    ([whole, not = '', key = '', colon, operator, typed = '']): FrameFilter => {
      const name = unquoted(key).toLowerCase();
      const special = operator
        ? comparison(name, operator, unquoted(typed).toLowerCase(), legend)
        : colon && keyed(name, unquoted(typed), legend);
      if (special) return not ? (label, read) => !special(label, read) : special;
      const text = unquoted(whole.slice(not.length));
      const word = text.toLowerCase();
      const isNamed = ({ title, address }: FrameLabel) => `${title} ${address}`.toLowerCase().includes(word);
      // `not Scene` must not hide a chat line that speaks of a scene.
      if (not) return (label) => !isNamed(label);
      const holds = content(text, legend);
      return (label, read) => isNamed(label) || holds(label, read);
    },
  );
  if (terms.length === 0) return undefined;
  return (label, read) => {
    let frame: ReadFrame | undefined;
    const readOnce = () => (frame ??= read());
    return terms.every((term) => term(label, readOnce));
  };
}

/** How many frames there are of each packet, from each side. */
export class FrameCounts {
  readonly #counts = new Map<Side | undefined, Map<string, number>>();

  add({ name, from }: FrameLabel): void {
    let byName = this.#counts.get(from);
    if (!byName) this.#counts.set(from, (byName = new Map<string, number>()));
    byName.set(name, (byName.get(name) ?? 0) + 1);
  }

  /** The commonest first. */
  list(): { name: string; from: Side | undefined; frames: number }[] {
    return [...this.#counts]
      .flatMap(([from, byName]) => Array.from(byName, ([name, frames]) => ({ name, from, frames })))
      .sort((a, b) => b.frames - a.frames);
  }
}
