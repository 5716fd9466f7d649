import { setTimeout as sleep } from 'node:timers/promises';
import type { Edit, Outcomes } from './edits.js';

/** Groups of edits in the order of the calls. A group takes effect whole or not at all. */
export type EditBatch = Edit[][];

// A batch is cut at about this size, which bounds a query and the time that it holds the event loop.
const BATCH_EDITS = 500;
const BATCH_CHARACTERS = 1_000_000;

interface OpenBatch {
  batch: EditBatch;
  edits: number;
  characters: number;
  written: Promise<Outcomes>;
}

/**
 * Writes one batch at a time. Whatever arrives meanwhile joins the next, so that a lone write goes at once and a
 * thousand share one sync to disk.
 */
export class WriteQueue {
  readonly #write: (batch: EditBatch) => Promise<Outcomes>;
  readonly #delay: number;
  #unfinished = 0;
  #open?: OpenBatch;
  #idle: Promise<unknown> = Promise.resolve();

  /** A batch that had to wait its turn, a sign of steady traffic, stays open for `delay` milliseconds more. */
  constructor(write: (batch: EditBatch) => Promise<Outcomes>, delay = 0) {
    this.#write = write;
    this.#delay = delay;
  }

  /** Resolves when everything added so far has been written or has failed. */
  get idle(): Promise<unknown> {
    return this.#idle;
  }

  /** Gives the outcomes of the batch that the group joins. */
  add(group: Edit[]): Promise<Outcomes> {
    const open = (this.#open ??= this.#nextBatch());
    open.batch.push(group);
    open.edits += group.length;
    for (const { text } of group) open.characters += text.length;
    if (open.edits >= BATCH_EDITS || open.characters >= BATCH_CHARACTERS) this.#open = undefined;
    return open.written;
  }

  #nextBatch(): OpenBatch {
    const batch: EditBatch = [];
    const hadToWait = this.#unfinished++ > 0;
    const written = this.#idle.then(async () => {
      if (hadToWait && this.#delay && this.#open?.batch === batch) await sleep(this.#delay);
      if (this.#open?.batch === batch) this.#open = undefined;
      return this.#write(batch).finally(() => this.#unfinished--);
    });
    this.#idle = written.then(
      () => undefined,
      () => undefined,
    );
    return { batch, written, edits: 0, characters: 0 };
  }
}
