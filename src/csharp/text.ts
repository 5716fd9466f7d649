// Every way by which a user's text enters the source: as a name, in a string or in a comment.
import { RealmgateError } from '../wire/index.js';

/** Compilers refuse names of some hundreds of characters, and a nested type's name includes those around it. */
const LONGEST_NAME = 60;
/** C# has no astral characters in names. */
const NOT_IN_NAMES = /(?:[^\p{L}\p{Nd}\p{Mn}\p{Mc}]|[^\0-\uffff])+/u;

/** Only Latin, Greek and Cyrillic: the capitals of some other scripts are newer than compilers. */
const capitalized = (word: string): string => word.replace(/^[\0-\u04ff]/, (first) => first.toUpperCase());

/** The names in one class or namespace. They begin with no lower-case ASCII, so none is a keyword or a local. */
export class NameScope {
  readonly #taken: Set<string>;

  constructor(taken: Iterable<string>) {
    this.#taken = new Set(taken);
  }

  /** The scope of a derived class, which has all the names of this one, and may use that of its `base`. */
  inherited(base: string): NameScope {
    return new NameScope([...this.#taken].filter((name) => name !== base));
  }

  /** A scope that has all the names of this one, and these too. */
  with(names: Iterable<string>): NameScope {
    return new NameScope([...this.#taken, ...names]);
  }

  /** `max_hp` becomes `MaxHp`, and then `MaxHp_` and `MaxHp_2` if that is taken. */
  add(declared: string, fallback: string): string {
    const words = declared.normalize('NFKC').split(NOT_IN_NAMES).map(capitalized).join('').slice(0, LONGEST_NAME);
    const wanted = /^\p{L}/u.test(words) ? words : fallback + words;
    let name = wanted;
    for (let clashes = 1; this.#taken.has(name); clashes++) name = `${wanted}_${clashes > 1 ? clashes : ''}`;
    this.#taken.add(name);
    return name;
  }
}

export function namespaceName(declared: string): string {
  const parts = declared.split('.');
  if (!parts.every((part) => /^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(part))) {
    throw new RealmgateError('invalid', `${JSON.stringify(declared)} is not a C# namespace, such as Game.Packets.`);
  }
  return parts.map((part) => (/^[a-z_]/.test(part) ? `@${part}` : part)).join('.');
}

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const literal = (text: string | undefined): string =>
  text === undefined ? 'null' : `"${text.replace(/[^ -~]|["\\]/g, escaped)}"`;

/** A documentation comment. C# also ends a line at U+0085, U+2028 and U+2029. */
export function summary(doc: string | undefined): string[] {
  if (!doc?.trim()) return [];
  const xml = doc.trim().replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const lines = `<summary>${xml}</summary>`.split(/\r\n|[\n\r\x85\u2028\u2029]/);
  return lines.map((line) => `/// ${line.replace(/\p{C}/gu, ' ')}`.trimEnd());
}

export const block = (head: string, body: readonly string[]): string[] => [
  head,
  '{',
  ...body.map((line) => line && `    ${line}`),
  '}',
];

/** Statements in braces, so that their locals end with them. */
export const scoped = (statements: readonly string[]): string[] => block('', statements).slice(1);

/** Groups of lines, with an empty one between them. */
export const spaced = (groups: readonly (readonly string[])[]): string[] =>
  groups.filter((group) => group.length > 0).flatMap((group, index) => (index > 0 ? ['', ...group] : group));
