import { z } from 'zod';
import type { Feature } from '../feature.js';
import { storedFeature, storedIn, type StoredFeatures } from './document.js';
import { objectsIn } from './overwrite.js';
import { PlayerData, type OpenFeature } from './player-data.js';

/** What was done to a draft: each feature that was read, and for one that was changed, how. */
export const amendment = z.array(
  z.object({
    name: z.string(),
    before: storedFeature.optional(),
    after: storedFeature.optional(),
    origins: z.array(z.int()).optional(),
  }),
);
export type Amendment = z.output<typeof amendment>;

/** A copy of a player's data that can tell what was done to it. */
export class Draft extends PlayerData {
  readonly #original: StoredFeatures;
  /** Each open feature's objects as they were at first, unless opening it has changed its shape. */
  readonly #firsts = new Map<OpenFeature, object[] | undefined>();

  constructor(original: StoredFeatures) {
    super(original);
    this.#original = original;
  }

  override open(feature: Feature): OpenFeature {
    const open = super.open(feature);
    if (this.#firsts.has(open)) return open;
    const isAsStored = open.json === storedIn(this.#original, feature.name)?.data;
    this.#firsts.set(open, isAsStored ? objectsIn(open.data) : undefined);
    return open;
  }

  amendment(): Amendment {
    const captured = this.capture();
    return Array.from(this.#firsts, ([{ feature, data }, firsts]) => {
      const { name } = feature;
      const [before, after] = [storedIn(this.#original, name), storedIn(captured, name)];
      if (after === before) return { name, before };
      const indexes = new Map(firsts?.map((object, index) => [object, index]));
      return { name, before, after, origins: firsts && objectsIn(data).map((object) => indexes.get(object) ?? -1) };
    });
  }
}
