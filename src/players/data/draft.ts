import { z } from 'zod';
import type { Feature } from '../feature.js';
import { entry, entryIn, type Entries } from './document.js';
import { objectsIn } from './overwrite.js';
import { PlayerData, type Part } from './player-data.js';

/** What was done to a draft: each feature that was read, and for one that was changed, how. */
export const amendment = z.array(
  z.object({
    name: z.string(),
    before: entry.optional(),
    after: entry.optional(),
    origins: z.array(z.int()).optional(),
  }),
);
export type Amendment = z.output<typeof amendment>;

/** A copy of a player's data that can tell what was done to it. */
export class Draft extends PlayerData {
  readonly #original: Entries;
  /** Each open feature's objects as they were at first, unless opening it has changed its shape. */
  readonly #firsts = new Map<Part, object[] | undefined>();

  constructor(original: Entries) {
    super(original);
    this.#original = original;
  }

  override open(feature: Feature): Part {
    const part = super.open(feature);
    if (this.#firsts.has(part)) return part;
    const isAsStored = part.json === entryIn(this.#original, feature.name)?.data;
    this.#firsts.set(part, isAsStored ? objectsIn(part.data) : undefined);
    return part;
  }

  amendment(): Amendment {
    const captured = this.capture();
    return Array.from(this.#firsts, ([{ feature, data }, firsts]) => {
      const { name } = feature;
      const [before, after] = [entryIn(this.#original, name), entryIn(captured, name)];
      if (after === before) return { name, before };
      const indexes = new Map(firsts?.map((object, index) => [object, index]));
      return { name, before, after, origins: firsts && objectsIn(data).map((object) => indexes.get(object) ?? -1) };
    });
  }
}
