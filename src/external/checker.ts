import { Budget } from '../net/index.js';
import type { ProbeResult } from './probes.js';

/** How long an answer serves everyone who asks the same. */
const FRESH_MS = 1000;
const TIMEOUT_MS = 3000;
/** Checks of versions that the server has not lately accepted, which any client can invent. */
const NEW_PER_SECOND = 5;
const NEW_BURST = 20;
const MOST_ACCEPTED = 16;

/** The checks of one external server. They are shared and capped, so that a rush of clients is not passed on to it. */
export class Checker {
  readonly #checks = new Map<string, Promise<ProbeResult>>();
  readonly #accepted = new Set<string>();
  readonly #budget = new Budget(NEW_PER_SECOND, NEW_BURST);
  readonly #underWay = new Set<AbortController>();

  /** Gives nothing when the cap has been reached. */
  check(version: string, probe: (signal: AbortSignal) => Promise<ProbeResult>): Promise<ProbeResult> | undefined {
    const shared = this.#checks.get(version);
    if (shared) return shared;
    if (!this.#accepted.has(version)) {
      if (this.#budget.balance(performance.now()) < 1) return undefined;
      this.#budget.spend(1, performance.now());
    }
    const check = this.#run(version, probe);
    this.#checks.set(version, check);
    return check;
  }

  stop(): void {
    for (const controller of this.#underWay) controller.abort();
  }

  async #run(version: string, probe: (signal: AbortSignal) => Promise<ProbeResult>): Promise<ProbeResult> {
    const controller = new AbortController();
    this.#underWay.add(controller);
    // It also fires after an answer, to end a connection that the server will not close.
    setTimeout(() => this.#underWay.delete(controller) && controller.abort(), TIMEOUT_MS).unref();
    const result = await probe(controller.signal).catch((): ProbeResult => 'unreachable');
    if (result === 'refused') this.#accepted.delete(version);
    if (result === 'accepted' && this.#accepted.size < MOST_ACCEPTED) this.#accepted.add(version);
    setTimeout(() => this.#checks.delete(version), FRESH_MS).unref();
    return result;
  }
}
