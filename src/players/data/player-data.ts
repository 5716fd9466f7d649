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
  /** The amended features, as they were just afterwards. */
  readonly after: Map<string, StoredFeature>;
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
    const undo: Undo = { before: this.#stored, after: new Map(), refills: [] };
    const changes = amendment.map((change) => {
      const current = this.opened.get(change.name);
      return { ...change, open: current && { current, copy: upgraded(current.feature, change.after) } };
    });
    this.#stored = stored ?? amended(undo.before, amendment);
    for (const { name, after, origins, open } of changes) {
      if (open) {
        const { current, copy } = open;
        const isSameVersion = storedIn(undo.before, name)?.version === after.version;
        if (isSameVersion && origins)
          for (const refill of mirror(current.data, copy, origins)) undo.refills.push(refill);
        else overwrite(current.data, copy);
        Object.assign(current, { json: after.data, hasUnreportedChange: true });
      }
      // An object that stands in two places has changed in both.
      undo.after.set(name, open ? this.#storedFormOf(open.current) : after);
    }
    return undo;
  }

  /** Takes an amendment back, and keeps the later changes. If those depend on it, they go too, and it gives the cause. */
  undo({ before, after, refills }: Undo): string | undefined {
    const wanted = new Map<OpenFeature, unknown>();
    let cause;
    try {
      for (const [name, stored] of after) {
        const current = this.opened.get(name);
        if (!current) continue;
        const versions = [storedIn(before, name), stored, this.#storedFormOf(current)];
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
