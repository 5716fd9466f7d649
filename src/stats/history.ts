import { isCounter } from './meters.js';
import type { Series } from './operations.js';

export const STEP_SECONDS = 2;
export const KEPT_SECONDS = 3600;
const KEPT_STEPS = KEPT_SECONDS / STEP_SECONDS;
/** So that a label with ever new values cannot fill the memory. */
const MOST_SERIES = 200;

/** One value of a meter, just now. */
export type Sample = Omit<Series, 'values'> & { value: number };

const keyOf = ({ name, label }: Pick<Series, 'name' | 'label'>) => `${name} ${label}`;
const rounded = (value: number) => Number(value.toPrecision(6));

/** The last hour of some meters. */
export class History {
  readonly #series = new Map<string, Series & { last: number }>();

  /** Takes the first samples, in which what a counter has reached so far makes no rate. */
  begin(samples: Sample[]): void {
    for (const { value, ...named } of samples.slice(0, MOST_SERIES))
      this.#series.set(keyOf(named), { ...named, values: [isCounter(named.name) ? 0 : value], last: value });
  }

  /** `seconds` have passed since the last call. A stall fills the steps that it missed, so that time stays true. */
  record(samples: Sample[], seconds: number): void {
    const steps = Math.min(Math.max(1, Math.round(seconds / STEP_SECONDS)), KEPT_STEPS);
    const gone = new Set(this.#series.keys());
    for (const { value, ...named } of samples) {
      const key = keyOf(named);
      if (!gone.delete(key) && this.#series.size >= MOST_SERIES) continue;
      const series = this.#series.get(key) ?? { ...named, values: [], last: 0 };
      const point = rounded(isCounter(named.name) ? Math.max(0, value - series.last) / seconds : value);
      series.last = value;
      series.values.push(...Array<number>(steps).fill(point));
      series.values.splice(0, series.values.length - KEPT_STEPS);
      this.#series.set(key, series);
    }
    for (const key of gone) this.#series.delete(key);
  }

  last(seconds: number): Series[] {
    const steps = Math.ceil(seconds / STEP_SECONDS);
    return Array.from(this.#series.values(), ({ name, label, join, values }) => ({
      name,
      label,
      join,
      values: values.slice(-steps),
    }));
  }
}

/** Makes one series of those with the same name. They line up at their newest values, so no two clocks need agree. */
export function joinSeries(all: Series[]): Series[] {
  const joined = new Map<string, Series>();
  for (const series of all) {
    const [a, b] = [series.values, joined.get(keyOf(series))?.values ?? []];
    const length = Math.max(a.length, b.length);
    const values = Array.from({ length }, (_, index) => {
      const [x, y] = [a.at(index - length) ?? 0, b.at(index - length) ?? 0];
      return series.join === 'max' ? Math.max(x, y) : rounded(x + y);
    });
    joined.set(keyOf(series), { ...series, values });
  }
  return [...joined.values()];
}
