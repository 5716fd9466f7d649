/** Silence is counted in looks, not by the clock, so that a frozen page does not blame its link. */
const LOOK_MS = 500;
const LOOKS_TO_PROBE = 2;
const LOOKS_TO_STALL = 4;

/** Says within two seconds that a link has gone silent, long before it is given up for dead. */
export class StallWatch {
  readonly #report: (isStalled: boolean) => void;
  #timer?: ReturnType<typeof setInterval>;
  #silentLooks = 0;
  #isStalled = false;

  constructor(report: (isStalled: boolean) => void) {
    this.#report = report;
  }

  /** `probe` asks the server for a sign of life, which tells a quiet channel from a silent link. */
  start(probe: () => void): void {
    this.#timer ??= setInterval(() => {
      if (++this.#silentLooks === LOOKS_TO_PROBE) probe();
      if (this.#silentLooks === LOOKS_TO_STALL) this.set(true);
    }, LOOK_MS);
  }

  set(isStalled: boolean): void {
    if (!isStalled) this.#silentLooks = 0;
    if (isStalled !== this.#isStalled) this.#report((this.#isStalled = isStalled));
  }

  stop(): void {
    clearInterval(this.#timer);
    this.set(false);
  }
}
