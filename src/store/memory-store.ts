import { parseDoc } from './edits.js';
import { LocalStore, type TableTexts, type Texts } from './local-store.js';
import type { Doc } from './store.js';

/** A store that writes nothing. Instances of Realmgate in one process can share one, made with `shared: true`. */
export class MemoryStore extends LocalStore {
  readonly shared: boolean;
  readonly #tables = new Map<string, Map<string, string>>();

  constructor({ shared = false } = {}) {
    super();
    this.shared = shared;
  }

  scan(table: string): Doc[] {
    return Array.from(this.#tables.get(table)?.values() ?? [], parseDoc);
  }

  protected read(table: string, id: string): string | undefined {
    return this.#tables.get(table)?.get(id);
  }

  protected write(table: string, texts: Texts): void {
    const rows = this.#tables.get(table) ?? new Map<string, string>();
    this.#tables.set(table, rows);
    for (const [id, text] of texts) {
      if (text === undefined) rows.delete(id);
      else rows.set(id, text);
    }
  }

  protected override writeAtomically(tables: TableTexts): Promise<void> {
    for (const [table, texts] of tables) this.write(table, texts);
    return Promise.resolve();
  }

  protected release(): void {
    this.#tables.clear();
  }
}
