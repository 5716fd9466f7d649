import type { Json } from '../../store/index.js';
import { versionOf, type Feature } from '../feature.js';
import { storedIn, type StoredFeatures, type StoredFeature } from './document.js';
import type { Amendment } from './draft.js';
import { mirror, objectsIn, overwrite } from './overwrite.js';
import { defaultsOf, deletedFrom, isUpToDate, upgraded, withDefaults } from './upgrade.js';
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

/** A player's data at one moment, and the live objects that it was made of. */
export interface Snapshot {
  readonly features: StoredFeatures;
  readonly objects: ReadonlyMap<OpenFeature, object[]>;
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

  snapshot(): Snapshot {
    const features = this.capture();
    const objects = new Map<OpenFeature, object[]>();
    for (const current of this.opened.values()) objects.set(current, objectsIn(current.data));
    return { features, objects };
  }

  /** Does what was done to a draft of a snapshot, which gave `committed`. Changes since the snapshot are kept too. */
  amend(snapshot: Snapshot, amendment: Amendment, committed: StoredFeatures): void {
    this.#stored = this.#stored === snapshot.features ? committed : amended(this.#stored, amendment);
    for (const { name, after, origins } of amendment) {
      const current = this.opened.get(name);
      if (!current) continue;
      const { feature, data } = current;
      const before = storedIn(snapshot.features, name);
      const isSameVersion = before?.version === after.version && after.version === versionOf(feature);
      const isUntouched = isSameVersion && isStill(current, before.data);
      const base = isUntouched ? undefined : before ? upgraded(feature, before) : withDefaults(feature, {});
      const olds = snapshot.objects.get(current);
      if (isSameVersion && olds && origins) mirror(olds, upgraded(feature, after), origins, base);
      else overwrite(data, upgraded(feature, after), base);
      Object.assign(current, { json: after.data, hasUnreportedChange: true });
    }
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

function isStill({ data, feature }: OpenFeature, json: Json): boolean {
  try {
    return encode(data, json, feature.name) === json;
  } catch {
    // It holds something that cannot be saved, which the next save reports.
    return false;
  }
}

/** Notes whether a feature has changed. Throws if it holds something that cannot be saved. */
export function detectChange(current: OpenFeature): void {
  const json = encode(current.data, current.json, current.feature.name);
  current.hasUnreportedChange ||= json !== current.json;
  current.json = json;
}
