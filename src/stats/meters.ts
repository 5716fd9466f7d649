import { defineService } from '../plugins/index.js';

interface Described {
  /** Its name in Prometheus. One that ends in `_total` is a counter, and any other a gauge. */
  name: string;
  help: string;
  /** Keeps its last hour for the charts, and says how the values of several processes make one. */
  history?: 'sum' | 'max';
}

/** A number that a part of the server keeps anyway, or one for each value of a label. It is read only when asked for. */
export type Meter = Described &
  ({ label?: undefined; read: () => number } | { label: string; read: () => Iterable<readonly [string, number]> });

/** What this process measures, for `/metrics` and the dashboard. */
export interface Meters {
  /** The returned function takes it away before the plugin unloads. */
  add(meter: Meter): () => void;
}

export const Meters = defineService<Meters>('meters');

export const isCounter = (name: string): boolean => name.endsWith('_total');
