import { RealmgateError } from '../wire/index.js';

/** A quote counts only at the start of a word or after `=`, so that "don't" needs none. */
const WORD = /([^\s"'=]+=)?(?:"((?:\\.|[^"\\])*)"|'([^']*)')(?=\s|$)|\S+/g;

/** Splits a console line at spaces. Quotes hold a word together, and inside double ones `\"` is a quote. */
export function wordsOf(line: string): string[] {
  return Array.from(line.matchAll(WORD), ([whole, key = '', double, single]) => {
    const quoted = double?.replace(/\\(["\\])/g, '$1') ?? single;
    if (quoted !== undefined) return key + quoted;
    if (/^([^\s"'=]+=)?"[^"]*$/.test(whole) && line.split('"').length % 2 === 0)
      throw new RealmgateError('invalid', `The quote in ${whole} is never closed.`);
    return whole;
  });
}
