import { setImmediate } from 'node:timers/promises';
import type { Scope } from '../scope.js';
import type { StopDeadlines, StopStep } from './stop-deadlines.js';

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
