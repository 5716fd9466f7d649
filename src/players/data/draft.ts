import { z } from 'zod';
import type { Feature } from '../feature.js';
import { storedFeature, storedIn, type StoredFeatures } from './document.js';
import { objectsIn, originsOf } from './overwrite.js';
import { PlayerData, type OpenFeature } from './player-data.js';

/** The features that were changed in a draft. `origins` says where each object came from, as `mirror` takes it. */
export const amendment = z.array(
  z.object({ name: z.string(), after: storedFeature, origins: z.array(z.int()).optional() }),
);
export type Amendment = z.output<typeof amendment>;

/** A copy of a player's data that can tell what was done to it. */
export class Draft extends PlayerData {
  readonly original: StoredFeatures;
  /** Each open feature's objects as they were at first, unless opening it has changed its shape. */
  readonly #firsts = new Map<OpenFeature, object[] | undefined>();

  constructor(original: StoredFeatures) {
    super(original);
    this.original = original;
  }

  override open(feature: Feature): OpenFeature {
    const open = super.open(feature);
    if (this.#firsts.has(open)) return open;
    const isAsStored = open.json === storedIn(this.original, feature.name)?.data;
    this.#firsts.set(open, isAsStored ? objectsIn(open.data) : undefined);
    return open;
  }

  amendment(captured = this.capture()): Amendment {
    return [...this.#firsts].flatMap(([{ feature, data }, firsts]) => {
      const { name } = feature;
      const after = storedIn(captured, name);
      if (!after || after === storedIn(this.original, name)) return [];
      return { name, after, origins: firsts && originsOf(objectsIn(data), firsts) };
    });
  }
}
