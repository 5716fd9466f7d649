import {
  createHistogram,
  monitorEventLoopDelay,
  performance,
  type Histogram,
  type RecordableHistogram,
} from 'node:perf_hooks';
import { messageOf } from '../../wire/index.js';

/** In milliseconds. */
export interface Latency {
  samples: number;
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

/** How often each thing happened. */
type Counts = Record<string, number>;

/** What the bots did and measured. */
export interface BotReport {
  seconds: number;
  bots: { asked: number; started: number; joined: number; playing: number };
  /** Frames. */
  sent: number;
  received: number;
  /** By name: `join`, `round trip`, each call, and whatever the script records. */
  latency: Record<string, Latency>;
  /** Joins that were refused, by reason. */
  refusals: Counts;
  /** Attempts that failed and were made again, by reason. */
  retries: Counts;
  /** Sessions that the server or the network ended, by reason. */
  closed: Counts;
  /** Calls that got no reply, by name and code. */
  declined: Counts;
  resumes: number;
  /** Exceptions of the script and of its sends, by message. */
  errors: Counts;
  /** The load on the bots' own process. If it `isOverloaded`, the latencies are partly its own. */
  generator: { busy: number; lag: Latency; missedTicks: number; isOverloaded: boolean };
  /** Every bot joined and played to the end, with no error. */
  isClean: boolean;
}

const MOST_KINDS = 20;
const LAG_STEP_MS = 10;
/** Past either of these, packets wait noticeably for the bots themselves. */
const OVERLOAD = { busy: 0.85, lagMs: 50 };

function latencyOf(histogram: Histogram, perMillisecond: number, less = 0): Latency {
  const ms = (value: number) => Math.round(Math.max(0, value / perMillisecond - less) * 1000) / 1000;
  const at = (percent: number) => ms(histogram.percentile(percent));
  return { samples: histogram.count, p50: at(50), p95: at(95), p99: at(99), max: ms(histogram.max) };
}

/** What a run has seen so far. */
export class Tally {
  started = 0;
  joined = 0;
  playing = 0;
  sent = 0;
  received = 0;
  resumes = 0;
  missedTicks = 0;
  readonly #asked: number;
  readonly #since = performance.now();
  readonly #load = performance.eventLoopUtilization();
  readonly #lag = monitorEventLoopDelay({ resolution: LAG_STEP_MS });
  readonly #latencies = new Map<string, RecordableHistogram>();
  readonly #counts = new Map<string, Map<string, number>>();

  constructor(asked: number) {
    this.#asked = asked;
    this.#lag.enable();
  }

  readonly record = (name: string, milliseconds: number): void => {
    let histogram = this.#latencies.get(name);
    if (!histogram) this.#latencies.set(name, (histogram = createHistogram()));
    histogram.record(Math.max(1, Math.round(milliseconds * 1000)));
  };

  count(what: 'refusals' | 'retries' | 'closed' | 'declined' | 'errors', kind: string): void {
    const counts = this.#counts.get(what) ?? new Map<string, number>();
    const key = counts.has(kind) || counts.size < MOST_KINDS ? kind : 'others';
    this.#counts.set(what, counts.set(key, (counts.get(key) ?? 0) + 1));
  }

  readonly failed = (error: unknown): void => this.count('errors', messageOf(error));

  /** Runs a script's code and counts its failure. If that is still running, it gives a promise that never rejects. */
  attempt(run: () => unknown): Promise<unknown> | undefined {
    try {
      const result = run();
      if (result instanceof Promise) return result.catch(this.failed);
    } catch (error) {
      this.failed(error);
    }
    return undefined;
  }

  stop(): void {
    this.#lag.disable();
  }

  report(): BotReport {
    const { started, joined, playing, sent, received, resumes, missedTicks } = this;
    const counts = (what: string) => Object.fromEntries(this.#counts.get(what) ?? []);
    const busy = performance.eventLoopUtilization(this.#load).utilization;
    const lag = latencyOf(this.#lag, 1e6, LAG_STEP_MS);
    const isOverloaded = busy > OVERLOAD.busy || lag.p99 > OVERLOAD.lagMs;
    return {
      seconds: (performance.now() - this.#since) / 1000,
      bots: { asked: this.#asked, started, joined, playing },
      sent,
      received,
      latency: Object.fromEntries([...this.#latencies].map(([name, one]) => [name, latencyOf(one, 1000)])),
      refusals: counts('refusals'),
      retries: counts('retries'),
      closed: counts('closed'),
      declined: counts('declined'),
      resumes,
      errors: counts('errors'),
      generator: { busy, lag, missedTicks, isOverloaded },
      isClean: joined === started && !this.#counts.has('closed') && !this.#counts.has('errors'),
    };
  }
}
