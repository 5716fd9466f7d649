import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Json } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { versionOf, type Feature } from '../feature.js';
import { entries, entryIn, type Entries, type Entry } from './document.js';
import { overwrite } from './overwrite.js';
import { decode, encode, isPlain } from './values.js';

/** One feature's data as its code sees it. */
export interface Part {
  feature: Feature;
  readonly data: Record<string, unknown>;
  day: string | null;
  /** As of the last look. */
  json: Json;
}

/** What was done to a copy: the features that it read, as they were, and those that it changed. */
export const amendment = z.object({ read: z.array(z.string()), before: entries, after: entries });
export type Amendment = z.output<typeof amendment>;

/** A player's data. Features are decoded when first asked for, and the others are kept as they were stored. */
export class PlayerData {
  /** The features whose data has changed since someone last emptied this set. */
  readonly changed = new Set<string>();
  readonly #parts = new Map<string, Part>();
  #entries: Entries;

  constructor(stored: Entries) {
    this.#entries = stored;
  }

  /** Brings the data up to this declaration, which after a reload may be a later one. If it throws, nothing changed. */
  open(feature: Feature): Part {
    const { name } = feature;
    const part = this.#parts.get(name);
    if (part?.feature === feature) return part;
    const entry = part ? this.#entryOf(part) : entryIn(this.#entries, name);
    const data = upgraded(feature, entry);
    const json = encode(data, entry?.data, name);
    if (!part) {
      const opened = { feature, data, json, day: entry?.day ?? null };
      this.#parts.set(name, opened);
      return opened;
    }
    overwrite(part.data, data);
    this.changed.add(name);
    return Object.assign(part, { feature, json });
  }

  /** The declaration under which a feature is open. */
  declarationOf(name: string): Feature | undefined {
    return this.#parts.get(name)?.feature;
  }

  /** Notes whether a feature has changed. Throws if it holds something that cannot be saved. */
  look(part: Part): void {
    const json = encode(part.data, part.json, part.feature.name);
    if (json !== part.json) this.changed.add(part.feature.name);
    part.json = json;
  }

  /** Everything, as of this moment. It is the same object for as long as nothing changes. */
  capture(): Entries {
    let captured = this.#entries;
    for (const [name, part] of this.#parts) {
      const entry = this.#entryOf(part);
      if (entry !== entryIn(captured, name)) captured = { ...captured, [name]: entry };
    }
    return (this.#entries = captured);
  }

  /** What was done to this copy of `original`. */
  amendmentTo(original: Entries): Amendment {
    const read = [...this.#parts.keys()];
    const pick = (from: Entries, names: string[]) =>
      Object.fromEntries(Object.entries(from).filter(([name]) => names.includes(name)));
    const captured = this.capture();
    const changed = read.filter((name) => entryIn(captured, name) !== entryIn(original, name));
    return { read, before: pick(original, read), after: pick(captured, changed) };
  }

  /** Does the same here, unless what the copy read is out of date. */
  amend({ read, before, after }: Amendment): boolean {
    const now = this.capture();
    if (!read.every((name) => isDeepStrictEqual(entryIn(now, name), entryIn(before, name)))) return false;
    const changes = Object.entries(after).flatMap(([name, entry]) => {
      const part = this.#parts.get(name);
      return part ? { part, data: upgraded(part.feature, entry) } : [];
    });
    for (const { part, data } of changes) overwrite(part.data, data);
    this.#entries = { ...now, ...after };
    return true;
  }

  /** The live values, for the log of a player who cannot be saved. */
  values(): object {
    return Object.fromEntries([...this.#parts].map(([name, { data }]) => [name, data]));
  }

  #entryOf(part: Part): Entry {
    this.look(part);
    const { feature, day, json } = part;
    const version = versionOf(feature);
    const last = entryIn(this.#entries, feature.name);
    return last?.data === json && last.day === day && last.version === version ? last : { version, day, data: json };
  }
}

function upgraded(feature: Feature, entry: Entry | undefined): Record<string, unknown> {
  const { name, defaults, upgrades = [] } = feature;
  const { version = versionOf(feature), data: json = {} } = entry ?? {};
  const fault = (cause: string) => new RealmgateError('data', `The data of the feature "${name}" ${cause}.`);
  if (version > versionOf(feature))
    throw fault(`has version ${version}, and this code knows only ${versionOf(feature)}`);
  try {
    const stored = upgrades
      .slice(version - 1)
      .reduce((old, upgrade) => objectOf(upgrade(old) ?? old), objectOf(decode(json)));
    return { ...objectOf(decode(encode(defaults, undefined, name))), ...stored };
  } catch (error) {
    throw fault(`cannot be loaded from version ${version}: ${messageOf(error)}`);
  }
}

function objectOf(value: unknown): Record<string, unknown> {
  if (isPlain(value)) return value;
  throw new TypeError('it is not a plain object');
}
