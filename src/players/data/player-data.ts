import type { Json } from '../../store/index.js';
import { messageOf } from '../../wire/index.js';
import { versionOf, type Feature } from '../feature.js';
import { storedIn, type StoredFeatures, type StoredFeature } from './document.js';
import type { Amendment } from './draft.js';
import { mirror, overwrite, unmirror, type Refill } from './overwrite.js';
import { takeBack } from './take-back.js';
import { defaultsOf, deletedFrom, isUpToDate, upgraded, withDefaults } from './upgrade.js';
import { encode, isPlain } from './values.js';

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

/** What it takes to undo an amendment. */
export interface Undo {
  readonly before: StoredFeatures;
  readonly after: StoredFeatures;
  readonly refills: Refill[];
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
    const data = dataOf(feature, stored);
    const json = !stored
      ? defaultsOf(feature)
      : isUpToDate(feature, stored)
        ? stored.data
        : encode(data, stored.data, name);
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

  /**
   * Does what was done to a draft of the features as they were last captured. `stored` is what will be stored, and is
   * given by the next capture unless something else has changed. If it throws, nothing changed.
   */
  amend(amendment: Amendment, stored?: StoredFeatures): Undo {
    const before = this.#stored;
    const changes = amendment.flatMap(({ name, after, origins }) => {
      const current = this.opened.get(name);
      if (!current) return [];
      const isSameVersion = storedIn(before, name)?.version === after.version;
      const copy = upgraded(current.feature, after);
      return { current, json: after.data, live: current.data, copy, origins: isSameVersion ? origins : undefined };
    });
    const { refills, isExact } = mirror(
      changes.flatMap(({ live, copy, origins }) => (origins ? { live, copy, origins } : [])),
    );
    for (const { current, json, live, copy, origins } of changes) {
      if (!origins) overwrite(live, copy);
      Object.assign(current, { json, hasUnreportedChange: true });
    }
    this.#stored = stored ?? amended(before, amendment);
    return { before, after: isExact ? this.#stored : this.capture(), refills };
  }

  /** Takes an amendment back, and keeps the later changes. If those depend on it, they go too, and it gives the cause. */
  undo({ before, after, refills }: Undo): string | undefined {
    const wanted = new Map<OpenFeature, unknown>();
    let cause;
    try {
      for (const [name, current] of this.opened) {
        if (storedIn(before, name) === storedIn(after, name)) continue;
        const versions = [storedIn(before, name), storedIn(after, name), this.#storedFormOf(current)];
        const [first, second, now] = versions.map((version) => dataOf(current.feature, version));
        wanted.set(current, takeBack(first, second, now));
      }
    } catch (error) {
      cause = messageOf(error);
      for (const [name, current] of this.opened) wanted.set(current, dataOf(current.feature, storedIn(before, name)));
    }
    unmirror(refills);
    for (const [current, data] of wanted) {
      if (isPlain(data)) overwrite(current.data, data);
      current.json = storedIn(before, current.feature.name)?.data ?? current.json;
      current.hasUnreportedChange = true;
    }
    this.#stored = before;
    return cause;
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

export const amended = (features: StoredFeatures, amendment: Amendment): StoredFeatures =>
  amendment.reduce((all, { name, after }) => ({ ...all, [name]: after }), features);

const dataOf = (feature: Feature, stored: StoredFeature | undefined) =>
  withDefaults(feature, stored ? upgraded(feature, stored) : {}, stored?.deleted);

/** Notes whether a feature has changed. Throws if it holds something that cannot be saved. */
export function detectChange(current: OpenFeature): void {
  const json = encode(current.data, current.json, current.feature.name);
  current.hasUnreportedChange ||= json !== current.json;
  current.json = json;
}
