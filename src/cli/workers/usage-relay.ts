import type { Usage } from './messages.js';
import type { WorkerProcess } from './worker-process.js';

/** Passes on what addresses use of their limits in each worker, and takes back what a worker held when it ends. */
export class UsageRelay {
  readonly #workers: ReadonlySet<WorkerProcess>;
  readonly #held = new WeakMap<WorkerProcess, Map<string, Usage>>();

  constructor(workers: ReadonlySet<WorkerProcess>) {
    this.#workers = workers;
  }

  pass(from: WorkerProcess, entries: Usage[]): void {
    const held = this.#held.get(from) ?? new Map<string, Usage>();
    this.#held.set(from, held);
    for (const entry of entries) {
      if (entry.use !== 'held') continue;
      const key = `${entry.limit} ${entry.address}`;
      const amount = entry.amount + (held.get(key)?.amount ?? 0);
      if (amount > 0) held.set(key, { ...entry, amount });
      else held.delete(key);
    }
    for (const worker of this.#workers)
      if (worker !== from && worker.processes.length > 0) worker.ipc.tell('usage', entries);
  }

  forget(worker: WorkerProcess): void {
    const held = [...(this.#held.get(worker)?.values() ?? [])];
    if (held.length > 0)
      this.pass(
        worker,
        held.map((entry) => ({ ...entry, amount: -entry.amount })),
      );
  }
}
