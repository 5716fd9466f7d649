import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../store/index.js';
import { versionOf, type Feature } from '../feature.js';
import { storedIn, type StoredFeatures, type StoredFeature } from './document.js';
import type { Amendment } from './draft.js';
import { mirror, overwrite } from './overwrite.js';
import { defaultsOf, deletedFrom, upgraded, withDefaults } from './upgrade.js';
import { encode } from './values.js';

/** One feature's data as its code sees it. */
export interface OpenFeature {
  feature: Feature;
  readonly data: Record<string, unknown>;
  day: string | null;
  /** The data's JSON as of the last `detectChange`. */
  json: Json;
  /** `onChange` listeners have yet to hear of a change. */
  hasUnreportedChange: boolean;
}

/** A player's data. Features are decoded when first asked for, and the others are kept as they were stored. */
export class PlayerData {
  /** The features that are open. */
  readonly opened = new Map<string, OpenFeature>();
  #stored: StoredFeatures;

  constructor(stored: StoredFeatures) {
    this.#stored = stored;
  }

  /** Brings the data up to this declaration, which after a reload may be a later one. If it throws, nothing changed. */
  open(feature: Feature): OpenFeature {
    const { name } = feature;
    const current = this.opened.get(name);
    if (current?.feature === feature) return current;
    const stored = current ? this.#storedFormOf(current) : storedIn(this.#stored, name);
    const data = withDefaults(feature, stored ? upgraded(feature, stored) : {}, stored?.deleted);
    const json = stored ? encode(data, stored.data, name) : defaultsOf(feature);
    if (current && stored) {
      // The new declaration may lack a field that has been deleted since the last capture.
      this.#stored = { ...this.#stored, [name]: stored };
      overwrite(current.data, data);
      return Object.assign(current, { feature, json, hasUnreportedChange: true });
    }
    const opened = { feature, data, json, day: stored?.day ?? null, hasUnreportedChange: false };
    this.opened.set(name, opened);
    return opened;
  }

  /** Everything, as of this moment. It is the same object for as long as nothing changes. */
  capture(): StoredFeatures {
    let captured = this.#stored;
    for (const current of this.opened.values()) {
      const { name } = current.feature;
      const stored = this.#storedFormOf(current);
      if (stored !== storedIn(captured, name)) captured = { ...captured, [name]: stored };
    }
    return (this.#stored = captured);
  }

  /** Does what was done to a draft, unless a feature that it read has changed since. Says whether it did. */
  amend(amendment: Amendment): boolean {
    const now = this.capture();
    if (!amendment.every(({ name, before }) => isDeepStrictEqual(storedIn(now, name), before))) return false;
    const changes = amendment.flatMap(({ name, after, origins }) => {
      const current = this.opened.get(name);
      return after
        ? { name, after, origins, open: current && { live: current.data, copy: upgraded(current.feature, after) } }
        : [];
    });
    for (const { name, after, origins, open } of changes) {
      this.#stored = { ...this.#stored, [name]: after };
      if (open && origins) mirror(open.live, open.copy, origins);
      else if (open) overwrite(open.live, open.copy);
    }
    return true;
  }

  #storedFormOf(current: OpenFeature): StoredFeature {
    detectChange(current);
    const { feature, day, json } = current;
    const version = versionOf(feature);
    const last = storedIn(this.#stored, feature.name);
    if (last?.data === json && last.day === day && last.version === version) return last;
    const deleted = deletedFrom(feature, current.data, last?.deleted);
    return { version, day, data: json, ...(deleted.length > 0 && { deleted }) };
  }
}

/** Notes whether a feature has changed. Throws if it holds something that cannot be saved. */
export function detectChange(current: OpenFeature): void {
  const json = encode(current.data, current.json, current.feature.name);
  current.hasUnreportedChange ||= json !== current.json;
  current.json = json;
}
