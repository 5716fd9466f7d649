import type { EntityDescription } from './define.js';

/** A field whose values between two ticks lie between its values at those ticks. */
export interface SmoothField {
  readonly name: string;
  readonly isAngle: boolean;
}

type Values = Readonly<Record<string, unknown>>;

const TURN = 2 * Math.PI;

/** Whole numbers count things, so they are smooth only as a position. */
export const smoothFieldsOf = ({ fields, private: hidden, position }: EntityDescription): SmoothField[] =>
  [...fields, ...hidden]
    .filter(({ name, type }) => ['quantized', 'float', 'angle'].includes(type.kind) || position?.includes(name))
    .map(({ name, type }) => ({ name, isAngle: type.kind === 'angle' }));

/** How far it is from one value to another. An angle goes the short way. */
export function differenceOf({ isAngle }: SmoothField, from: number, to: number): number {
  const difference = to - from;
  return isAngle ? difference - TURN * Math.round(difference / TURN) : difference;
}

/** One entity's smooth fields over the last moments. The client draws from it, and the server rewinds by it. */
export class Track {
  readonly #fields: readonly SmoothField[];
  readonly #width: number;
  /** For each sample, oldest first: its time, whether it is a teleport, and its values. */
  readonly #samples: number[] = [];

  constructor(fields: readonly SmoothField[], time: number, values: Values) {
    this.#fields = fields;
    this.#width = 2 + fields.length;
    this.#push(time, values, false);
  }

  /** `since` is the tick before, until which the entity stood still. So one that starts does not creep or lurch. */
  add(time: number, since: number, values: Values, isTeleport: boolean): void {
    const samples = this.#samples;
    const last = samples.length - this.#width;
    if ((samples[last] ?? 0) < since) samples.push(since, 0, ...samples.slice(last + 2));
    this.#push(time, values, isTeleport);
  }

  /** Drops what no time from this one on needs. */
  forgetBefore(time: number): void {
    let stale = 0;
    while ((this.#samples[stale + this.#width] ?? Infinity) <= time) stale += this.#width;
    if (stale > 0) this.#samples.splice(0, stale);
  }

  /** Writes the values at a time into an object. Outside the samples it holds still, so it never overshoots. */
  read(time: number, into: Record<string, unknown>): void {
    const samples = this.#samples;
    let from = samples.length - this.#width;
    while (from > 0 && (samples[from] ?? 0) > time) from -= this.#width;
    const to = from + this.#width;
    const start = samples[from] ?? 0;
    const share = samples[to + 1] === 0 && time > start ? (time - start) / ((samples[to] ?? 0) - start) : 0;
    this.#fields.forEach((field, index) => {
      const before = samples[from + 2 + index] ?? NaN;
      const value = share > 0 ? before + share * differenceOf(field, before, samples[to + 2 + index] ?? NaN) : before;
      // NaN stands for a private field of an entity that was someone else's.
      if (!Number.isNaN(value)) into[field.name] = value;
    });
  }

  #push(time: number, values: Values, isTeleport: boolean): void {
    this.#samples.push(time, isTeleport ? 1 : 0);
    for (const { name } of this.#fields) {
      const value = values[name];
      this.#samples.push(typeof value === 'number' ? value : NaN);
    }
  }
}
