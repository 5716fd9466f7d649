import { defineService } from '../services/service.js';
import { setImmediate } from 'node:timers/promises';
import type { Scope } from '../scope.js';

/** Docker kills a process ten seconds after asking it to stop. */
export const DEFAULT_STOP_SECONDS = 9;

/** When each step must be over, as a share of the whole stop. What one step leaves unused goes to the next. */
const ENDS = { beforeShut: 4 / 9, work: 6 / 9, saving: 7 / 9, shut: 8 / 9, closing: 1 };
/** Whatever comes after a plugin that used up the step's time still gets this share. */
const LEAST = 1 / 36;

export type StopStep = keyof typeof ENDS;

/** The deadlines of one stop, which begins when this is made. */
export class StopDeadlines {
  readonly #began = performance.now();
  readonly #milliseconds: number;

  constructor(seconds: number) {
    this.#milliseconds = seconds * 1000;
  }

  /** Waits for the work until the step's deadline, and says whether it has finished. */
  async waitFor(step: StopStep, work: Promise<unknown>): Promise<boolean> {
    const left = this.#began + ENDS[step] * this.#milliseconds - performance.now();
    let timer: NodeJS.Timeout | undefined;
    // Unlike `withTimeout`, this keeps the process alive, or work that waits for nothing would end it in mid-stop.
    const late = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, Math.max(left, LEAST * this.#milliseconds), false);
    });
    return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
  }
}

/** The stop that is under way. A built-in's `beforeShut` is never cut short, and keeps to the deadlines through this. */
export const Stop = defineService<Pick<StopDeadlines, 'waitFor'>>('realmgate.stop');

/** Gives these plugins no more requests or repeating timers, and waits for their callbacks that are under way. */
export async function finishWork(scopes: Scope[], deadlines: StopDeadlines, step: StopStep): Promise<void> {
  // The built-ins serve to the end, so they are waited for only until they are first idle.
  const finishing = scopes.filter(({ isBuiltIn }) => !isBuiltIn);
  for (const scope of finishing) scope.isFinishing = true;
  if (!scopes.some(({ isBusy }) => isBusy)) return;

  async function allIdle(): Promise<void> {
    await Promise.all(scopes.map((scope) => scope.idle()));
    // The end of one callback may start another, in any plugin.
    while (await setImmediate().then(() => finishing.some(({ isBusy }) => isBusy)))
      await Promise.all(finishing.map((scope) => scope.idle()));
  }

  if (!(await deadlines.waitFor(step, allIdle()))) for (const scope of scopes) scope.giveUpWork();
}
