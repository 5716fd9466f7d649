import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../store/index.js';
import { versionOf, type Feature } from '../feature.js';
import { entryIn, type Entries, type Entry } from './document.js';
import type { Amendment } from './draft.js';
import { mirror, overwrite } from './overwrite.js';
import { defaultsOf, deletedFrom, upgraded, withDefaults } from './upgrade.js';
import { encode } from './values.js';

/** One feature's data as its code sees it. */
export interface Part {
  feature: Feature;
  readonly data: Record<string, unknown>;
  day: string | null;
  /** As of the last look. */
  json: Json;
  /** A look has found a change that listeners have yet to hear of. */
  hasNews: boolean;
}

/** A player's data. Features are decoded when first asked for, and the others are kept as they were stored. */
export class PlayerData {
  /** The features that are open. */
  readonly parts = new Map<string, Part>();
  #entries: Entries;

  constructor(stored: Entries) {
    this.#entries = stored;
  }

  /** Brings the data up to this declaration, which after a reload may be a later one. If it throws, nothing changed. */
  open(feature: Feature): Part {
    const { name } = feature;
    const part = this.parts.get(name);
    if (part?.feature === feature) return part;
    const entry = part ? this.#entryOf(part) : entryIn(this.#entries, name);
    const data = withDefaults(feature, entry ? upgraded(feature, entry) : {}, entry?.deleted);
    const json = entry ? encode(data, entry.data, name) : defaultsOf(feature);
    if (part && entry) {
      // The new declaration may lack a field that has been deleted since the last capture.
      this.#entries = { ...this.#entries, [name]: entry };
      overwrite(part.data, data);
      return Object.assign(part, { feature, json, hasNews: true });
    }
    const opened = { feature, data, json, day: entry?.day ?? null, hasNews: false };
    this.parts.set(name, opened);
    return opened;
  }

  /** Everything, as of this moment. It is the same object for as long as nothing changes. */
  capture(): Entries {
    let captured = this.#entries;
    for (const part of this.parts.values()) {
      const { name } = part.feature;
      const entry = this.#entryOf(part);
      if (entry !== entryIn(captured, name)) captured = { ...captured, [name]: entry };
    }
    return (this.#entries = captured);
  }

  /** Does what was done to a draft, unless a feature that it read has changed since. Says whether it did. */
  amend(amendment: Amendment): boolean {
    const now = this.capture();
    if (!amendment.every(({ name, before }) => isDeepStrictEqual(entryIn(now, name), before))) return false;
    const changes = amendment.flatMap(({ name, after, origins }) => {
      const part = this.parts.get(name);
      return after
        ? { name, after, origins, open: part && { live: part.data, copy: upgraded(part.feature, after) } }
        : [];
    });
    for (const { name, after, origins, open } of changes) {
      this.#entries = { ...this.#entries, [name]: after };
      if (open && origins) mirror(open.live, open.copy, origins);
      else if (open) overwrite(open.live, open.copy);
    }
    return true;
  }

  #entryOf(part: Part): Entry {
    look(part);
    const { feature, day, json } = part;
    const version = versionOf(feature);
    const last = entryIn(this.#entries, feature.name);
    if (last?.data === json && last.day === day && last.version === version) return last;
    const deleted = deletedFrom(feature, part.data, last?.deleted);
    return { version, day, data: json, ...(deleted.length > 0 && { deleted }) };
  }
}

/** Notes whether a feature has changed. Throws if it holds something that cannot be saved. */
export function look(part: Part): void {
  const json = encode(part.data, part.json, part.feature.name);
  part.hasNews ||= json !== part.json;
  part.json = json;
}
