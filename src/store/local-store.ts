import { BuiltInStore } from './built-in-store.js';
import { applied, meets, parseDoc, type Edit, type Outcomes } from './edits.js';
import { isTooLarge, refusal, TOO_LARGE } from './limits.js';
import { compareIds, type Bounds } from './ranges.js';
import { SortedList } from './sorted-list.js';
import type { Change, Doc } from './store.js';
import { META_TABLE } from './tables.js';
import { WriteQueue, type EditBatch } from './write-queue.js';

/** New JSON by id, or nothing for a document to remove. */
export type Texts = Map<string, string | undefined>;
/** The same for several tables, by their names. */
export type TableTexts = Map<string, Texts>;

/** Where a commit is written down whole before its documents are. */
const JOURNAL = { table: META_TABLE, id: '$realmgate_journal' };
type JournalEntry = [table: string, id: string, text: string | null];

/**
 * A store that only this object writes to, and which can therefore judge conditions and feed watchers by itself. A
 * subclass needs to write only one document atomically: commits and ranges are built on top of that here.
 */
export abstract class LocalStore extends BuiltInStore {
  readonly #queue = new WriteQueue((batch) => this.#writeBatch(batch));
  readonly #watchers = new Set<{ table: string; listener: (change: Change) => void }>();
  /** The ids of each table that has been asked for a range. */
  readonly #indexes = new Map<string, SortedList<string>>();
  #journalCopy?: TableTexts;
  /** Even a write that failed may have stored it, and a restart would then replay it over later writes. */
  #mayHaveJournal = false;

  abstract override scan(table: string): Iterable<Doc>;
  protected abstract read(table: string, id: string): string | undefined;
  protected abstract write(table: string, texts: Texts): void | Promise<void>;

  /** Writes to several tables, all or nothing. A store that has transactions overrides this, and needs no journal. */
  protected async writeAtomically(tables: TableTexts): Promise<void> {
    const entries = [...tables].flatMap(([table, texts]) => [...texts].map(([id, text]) => [table, id, text ?? null]));
    this.#mayHaveJournal = true;
    await this.write(JOURNAL.table, new Map([[JOURNAL.id, JSON.stringify({ id: JOURNAL.id, entries })]]));
    this.#journalCopy = tables;
    // The commit is durable now. If the rest fails, the next write tries again, and reports that.
    await this.#applyJournal().catch(() => undefined);
  }

  protected readText(table: string, id: string): string | undefined {
    const journalled = this.#journal.get(table);
    return journalled?.has(id) ? journalled.get(id) : this.read(table, id);
  }

  protected override readTable(table: string): Promise<Doc[]> {
    return Promise.resolve(this.#docsOf(table));
  }

  /** Keeps the table's ids in memory, in order. A store that is ordered itself overrides this. */
  protected readRange(table: string, { prefix, after, start, limit }: Bounds): Doc[] {
    const ids = this.#indexOf(table);
    const docs: Doc[] = [];
    for (const id of ids.from(ids.countBefore(start))) {
      if (docs.length === limit || !id.startsWith(prefix)) break;
      const text = id === after ? undefined : this.readText(table, id);
      if (text !== undefined) docs.push(parseDoc(text));
    }
    return docs;
  }

  protected applyEdits(group: Edit[]): Promise<Outcomes> {
    return this.#queue.add(group);
  }

  protected finishEdits(): Promise<unknown> {
    return this.#queue.idle;
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const watcher = { table, listener };
    listener({ type: 'reset', docs: this.#docsOf(table) });
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  async #writeBatch(batch: EditBatch): Promise<Outcomes> {
    if (this.#journal.size || this.#mayHaveJournal) await this.#applyJournal();
    const { outcomes, changes, tables } = this.#judge(batch);
    // Before the write, since a range may be read while that is under way. An id with no document does no harm.
    for (const [{ table, id }] of changes) this.#indexes.get(table)?.add(id);
    const [first] = tables;
    if (tables.size > 1 || (first && batch.some((group) => group.length > 1))) await this.writeAtomically(tables);
    else if (first) await this.write(...first);
    for (const [{ table, id }, text] of changes) {
      const index = this.#indexes.get(table);
      if (text === undefined) index?.delete(id);
      else index?.add(id);
      for (const watcher of this.#watchers)
        if (watcher.table === table)
          watcher.listener(text === undefined ? { type: 'remove', id } : { type: 'put', doc: parseDoc(text) });
    }
    return outcomes;
  }

  /** Works out what a batch changes: edit by edit for the watchers, and in sum for the write. */
  #judge(batch: EditBatch) {
    const outcomes: Outcomes = new Map();
    const changes: [Edit, string | undefined][] = [];
    const tables: TableTexts = new Map();
    for (const group of batch) {
      const found = group.map(({ table, id }) => {
        const texts = tables.get(table);
        return texts?.has(id) ? texts.get(id) : this.read(table, id);
      });
      if (!group.every(({ expect }, index) => meets(found[index], expect))) continue;
      for (const [index, edit] of group.entries()) {
        const text = applied(found[index], edit);
        const isRefused = edit.kind === 'patch' && text !== undefined && isTooLarge(text);
        outcomes.set(edit, isRefused ? refusal(edit.id, TOO_LARGE) : text);
        if (isRefused || text === found[index]) continue;
        changes.push([edit, text]);
        textsOf(tables, edit.table).set(edit.id, text);
      }
    }
    return { outcomes, changes, tables };
  }

  /** What is committed, and may not be in its tables yet. After a crash, it is read back from the store. */
  get #journal(): TableTexts {
    if (this.#journalCopy) return this.#journalCopy;
    const stored = this.read(JOURNAL.table, JOURNAL.id) ?? '{"entries":[]}';
    const tables: TableTexts = new Map();
    for (const [table, id, text] of (JSON.parse(stored) as { entries: JournalEntry[] }).entries)
      textsOf(tables, table).set(id, text ?? undefined);
    return (this.#journalCopy = tables);
  }

  async #applyJournal(): Promise<void> {
    for (const [table, texts] of this.#journal) await this.write(table, texts);
    await this.write(JOURNAL.table, new Map([[JOURNAL.id, undefined]]));
    this.#journalCopy = new Map();
    this.#mayHaveJournal = false;
  }

  #docsOf(table: string): Doc[] {
    const journalled: Texts = this.#journal.get(table) ?? new Map<string, string>();
    const isJournal = (id: string) => table === JOURNAL.table && id === JOURNAL.id;
    const docs = [...this.scan(table)].filter(({ id }) => !journalled.has(id) && !isJournal(id));
    for (const text of journalled.values()) if (text !== undefined) docs.push(parseDoc(text));
    return docs;
  }

  #indexOf(table: string): SortedList<string> {
    let ids = this.#indexes.get(table);
    if (ids) return ids;
    this.#indexes.set(table, (ids = new SortedList(compareIds)));
    for (const { id } of this.#docsOf(table)) ids.add(id);
    return ids;
  }
}

function textsOf(tables: TableTexts, table: string): Texts {
  let texts = tables.get(table);
  if (!texts) tables.set(table, (texts = new Map<string, string | undefined>()));
  return texts;
}
