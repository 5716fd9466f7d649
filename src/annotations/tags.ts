// The tags of one annotation: `Desc[Kind] R[NPC,name] Mark[REPEAT_END]`.
import { suggest } from '../wire/index.js';
import { annotationError, type SourceLine } from './source.js';

export type TagName = 'Desc' | 'T' | 'L' | 'R' | 'Fn' | 'Mark' | 'NoCodeSign' | 'Jump' | 'To' | 'Here';

const DISABLE = /\[\s*Attribute\s*=\s*Disabled?\s*\]|Attribute\s*(?:=?\s*\[\s*Disabled?\s*\]|=\s*Disabled?\b)/;
const TAG = /(\w+)\s*\[((?:[^[\]]|\[[^[\]]*\])*)\]/;
const NEXT = new RegExp(String.raw`[\s,]*(?:${DISABLE.source}|${TAG.source})`, 'giy');

/** The entry of `known` that `typed` spells in any letter case. */
export function oneOf<Name extends string>(
  place: SourceLine,
  what: string,
  typed: string,
  known: readonly Name[],
): Name {
  const name = known.find((candidate) => candidate.toLowerCase() === typed.toLowerCase());
  if (name) return name;
  throw annotationError(
    place,
    `"${typed}" is not ${what} (${known.join(', ')}).${typed[2] ? suggest(typed, known) : ''}`,
  );
}

export const listOf = (value: string): string[] => value.split(',').map((item) => item.trim());

export class Tags {
  readonly isDisabled: boolean = false;
  readonly #values = new Map<TagName, string[]>();

  constructor(place: SourceLine, text: string, allowed: readonly TagName[]) {
    let read = 0;
    for (const [whole, typed, inside = ''] of text.matchAll(NEXT)) {
      read += whole.length;
      if (typed === undefined) {
        this.isDisabled = true;
        continue;
      }
      const name = oneOf(place, 'a tag of this annotation', typed, allowed);
      if (name !== 'Mark' && this.#values.has(name)) throw annotationError(place, `${name} is given twice.`);
      if (!inside.trim()) throw annotationError(place, `${name}[] is empty.`);
      this.#values.set(name, [...this.all(name), inside.trim()]);
    }
    const rest = text.slice(read).trim();
    if (rest) throw annotationError(place, `Cannot read "${rest.slice(0, 60)}". A tag is written Name[value].`);
  }

  get(name: TagName): string | undefined {
    return this.all(name)[0];
  }

  all(name: TagName): string[] {
    return this.#values.get(name) ?? [];
  }
}
