import { RealmgateError } from '../wire/index.js';
import type { EntityState } from './entity-state.js';
import type { EntityLayout } from './layout.js';
import type { RegisteredType } from './type-registry.js';
import type { View } from './view.js';

type Values = Record<string, unknown>;

/** The entities as one session's client was drawing them: the others at a past time, and its own a little ahead. */
export class SeenPast {
  readonly #view: View | undefined;
  readonly #time: number;

  constructor(view: View | undefined, time: number) {
    this.#view = view;
    this.#time = time;
  }

  copyOf(state: EntityState): Values {
    const steering = this.#view?.steerings.get(state);
    if (!steering && state.owner !== this.#view?.session) checkRewinds(state.layout);
    const copy = state.copy();
    if (steering) steering.foresee(copy);
    else state.track?.read(this.#time, copy);
    return copy;
  }

  /** Of the entities in the session's view, those that it drew within a radius. */
  near([x, y]: readonly [number, number], radius: number, type: RegisteredType): EntityState[] {
    const { position } = checkRewinds(type.layout);
    const view = this.#view;
    if (!position || !view) return [];
    const scratch: Values = {};
    return view.states().filter((state) => {
      if (state.type !== type || state.isDespawned) return false;
      const isTracked = state.track !== undefined && !view.steerings.has(state);
      if (isTracked) state.track?.read(this.#time, scratch);
      const seen = isTracked ? scratch : this.copyOf(state);
      return (Number(seen[position[0]]) - x) ** 2 + (Number(seen[position[1]]) - y) ** 2 <= radius ** 2;
    });
  }
}

function checkRewinds(layout: EntityLayout): EntityLayout {
  if (layout.rewinds) return layout;
  throw new RealmgateError('invalid', `The past of a ${layout.name} is not kept. Declare it with \`rewind: true\`.`);
}
