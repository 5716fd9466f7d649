import { setTimeout as sleep } from 'node:timers/promises';
import type { Edit, Outcomes } from './edits.js';

/** Edits by the id of their document, in the order of the calls. */
export type Batch = Map<string, Edit[]>;

// A batch is cut at about this size, which bounds a query and the time that it holds the event loop.
const BATCH_EDITS = 500;
const BATCH_CHARACTERS = 1_000_000;

interface Waiting {
  batch: Batch;
  edits: number;
  characters: number;
  committed: Promise<Outcomes>;
}

/**
 * Commits one batch at a time. Whatever arrives meanwhile joins the next, so that a lone write goes at once and a
 * thousand share one sync to disk.
 */
export class WriteQueue {
  readonly #commit: (batch: Batch) => Promise<Outcomes>;
  readonly #linger: number;
  #unfinished = 0;
  #open?: Waiting;
  #idle: Promise<unknown> = Promise.resolve();

  /** A batch that had to wait its turn, a sign of steady traffic, stays open for `linger` milliseconds more. */
  constructor(commit: (batch: Batch) => Promise<Outcomes>, linger: number) {
    this.#commit = commit;
    this.#linger = linger;
  }

  /** Resolves when everything added so far has been committed or has failed. */
  get idle(): Promise<unknown> {
    return this.#idle;
  }

  /** Gives the outcomes of the batch that the edit joins. */
  add(edit: Edit): Promise<Outcomes> {
    const waiting = (this.#open ??= this.#nextBatch());
    const earlier = waiting.batch.get(edit.id);
    if (earlier) earlier.push(edit);
    else waiting.batch.set(edit.id, [edit]);
    waiting.characters += edit.text.length;
    if (++waiting.edits >= BATCH_EDITS || waiting.characters >= BATCH_CHARACTERS) this.#open = undefined;
    return waiting.committed;
  }

  #nextBatch(): Waiting {
    const batch: Batch = new Map();
    const hadToWait = this.#unfinished++ > 0;
    const committed = this.#idle.then(async () => {
      if (hadToWait && this.#linger && this.#open?.batch === batch) await sleep(this.#linger);
      if (this.#open?.batch === batch) this.#open = undefined;
      return this.#commit(batch).finally(() => this.#unfinished--);
    });
    this.#idle = committed.then(
      () => undefined,
      () => undefined,
    );
    return { batch, committed, edits: 0, characters: 0 };
  }
}
