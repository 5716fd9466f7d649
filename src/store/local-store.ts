import { BuiltInStore } from './built-in-store.js';
import { parseDoc, replay, type Outcomes } from './edits.js';
import { isTooLarge, refusal, TOO_LARGE } from './limits.js';
import type { Change, Doc } from './store.js';
import type { Batch } from './write-queue.js';

/** New JSON by id, or nothing for a document to remove. */
export type Texts = Map<string, string | undefined>;

/** A store that only this object writes to, and which can therefore judge conditions and feed watchers by itself. */
export abstract class LocalStore extends BuiltInStore {
  readonly #watchers = new Set<{ table: string; listener: (change: Change) => void }>();

  abstract override scan(table: string): Iterable<Doc>;
  protected abstract override read(table: string, id: string): string | undefined;
  protected abstract write(table: string, texts: Texts): void | Promise<void>;

  protected async commit(table: string, batch: Batch): Promise<Outcomes> {
    const outcomes: Outcomes = new Map();
    const changes: [id: string, text: string | undefined][] = [];
    for (const [id, edits] of batch) {
      let text = this.read(table, id);
      for (const edit of edits) {
        const before = text;
        text = replay(before, [edit], outcomes);
        if (edit.kind === 'patch' && text && isTooLarge(text)) {
          outcomes.set(edit, refusal(id, TOO_LARGE));
          text = before;
        }
        if (text !== before) changes.push([id, text]);
      }
    }
    if (changes.length) await this.write(table, new Map(changes));
    for (const watcher of this.#watchers)
      if (watcher.table === table)
        for (const [id, text] of changes)
          watcher.listener(text === undefined ? { type: 'remove', id } : { type: 'put', doc: parseDoc(text) });
    return outcomes;
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const watcher = { table, listener };
    listener({ type: 'reset', docs: [...this.scan(table)] });
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}
