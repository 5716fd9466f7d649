import { existsSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RangeOptions } from 'lmdb';
import { messageOf, RealmgateError } from '../../wire/index.js';
import type { Exportable, Scan } from '../built-in-store.js';
import { renameDurably } from '../durable-file.js';
import { parseDoc } from '../edits.js';
import { LocalStore, type TableTexts, type Texts } from '../local-store.js';
import type { Bounds } from '../ranges.js';
import type { Doc } from '../store.js';
import { cannotOpen, cannotRead, keyOf, keysWith, storeFileIn } from './layout.js';
import { openLmdb, type LmdbFile } from './lmdb-file.js';
import { checkSound, forgetSound, noteSound } from './soundness.js';

/** After a failed commit, writes are refused untried for this long, since LMDB prints every failure. */
const BACK_OFF_MS = 2000;
/** A file's times are this coarse, so a write that followed its last one any sooner might not show in them. */
const FILE_CLOCK_MS = 10;

/** The store in the `data` folder. Whoever opens it must hold that folder's lock. */
export class EmbeddedStore extends LocalStore implements Exportable {
  readonly shared = false;
  readonly #path: string;
  /** There is none between a failure that LMDB does not survive and the next call. */
  #opened: LmdbFile | undefined;
  #hasReadFailed = false;
  #failure?: { error: RealmgateError; at: number };

  private constructor(path: string, file: LmdbFile) {
    super();
    this.#path = path;
    this.#opened = file;
  }

  static async open(folder: string): Promise<EmbeddedStore> {
    const path = storeFileIn(folder);
    try {
      await (existsSync(path) ? checkSound(path) : create(path));
      const file = openLmdb(path);
      forgetSound(path);
      return new EmbeddedStore(path, file);
    } catch (error) {
      throw cannotOpen(path, error);
    }
  }

  /** It lapses, or a process that was taken out of service for it would never write again to find it mended. */
  get problem(): string | undefined {
    return this.#failedWithin(5 * BACK_OFF_MS)?.message;
  }

  override get(table: string, id: string): Promise<Doc | undefined> {
    return super.get(table, id).catch((error: unknown) => Promise.reject(this.#damage(error)));
  }

  scan(table: string): Iterable<Doc> {
    return this.#docs(keysWith(table, ''));
  }

  async withSnapshot<T>(job: (scan: Scan) => Promise<T>): Promise<T> {
    const transaction = this.#file.useReadTransaction();
    return job((table) => this.#docs({ ...keysWith(table, ''), transaction })).finally(() => transaction.done());
  }

  protected read(table: string, id: string): string | undefined {
    return this.#file.get(keyOf(table, id));
  }

  protected override readRange(table: string, { prefix, after, start, limit }: Bounds): Doc[] {
    const first = keyOf(table, start === after ? `${after}\0` : start);
    const { end } = keysWith(table, prefix);
    return first.compare(end) < 0 ? [...this.#docs({ start: first, end, limit })] : [];
  }

  protected write(table: string, texts: Texts): Promise<void> {
    return this.writeAtomically(new Map([[table, texts]]));
  }

  protected override async writeAtomically(tables: TableTexts): Promise<void> {
    const recent = this.#failedWithin(BACK_OFF_MS);
    if (recent) throw recent;
    try {
      await this.#file.batch(() => {
        for (const [table, texts] of tables)
          for (const [id, text] of texts)
            void (text === undefined ? this.#file.remove(keyOf(table, id)) : this.#file.put(keyOf(table, id), text));
      });
      this.#failure = undefined;
    } catch (failure) {
      const cause = await reasonFor(failure);
      // LMDB reports a write that the end of the disk cut short as an I/O error.
      const isCutShort = cause instanceof Error && 'code' in cause && cause.code === constants.errno.EIO;
      const hint = isCutShort ? ' No space left on device is the likeliest cause.' : '';
      const message = `The store ${this.#path} cannot be written: ${messageOf(cause)}.${hint}`;
      this.#failure = { error: new RealmgateError('unavailable', message, { cause }), at: performance.now() };
      await this.#closeIfBroken();
      throw this.#failure.error;
    }
  }

  protected async release(): Promise<void> {
    await this.#opened?.close();
    if (this.#failure || this.#hasReadFailed) return;
    noteSound(this.#path);
    await sleep(FILE_CLOCK_MS);
  }

  get #file(): LmdbFile {
    if (this.#opened) return this.#opened;
    const recent = this.#failedWithin(BACK_OFF_MS);
    if (recent) throw recent;
    try {
      return (this.#opened = openLmdb(this.#path));
    } catch (cause) {
      const message = `The store ${this.#path} cannot be opened again: ${messageOf(cause)}.`;
      this.#failure = { error: new RealmgateError('unavailable', message, { cause }), at: performance.now() };
      throw this.#failure.error;
    }
  }

  /** If a commit fails at its very last write, LMDB refuses every call until the file is opened again. */
  async #closeIfBroken(): Promise<void> {
    const file = this.#opened;
    try {
      file?.resetReadTxn();
      file?.useReadTransaction().done();
    } catch {
      this.#opened = undefined;
      await file?.close();
    }
  }

  *#docs(range: RangeOptions): Iterable<Doc> {
    try {
      for (const { value } of this.#file.getRange(range)) yield parseDoc(value);
    } catch (error) {
      throw this.#damage(error);
    }
  }

  #damage(cause: unknown): RealmgateError {
    this.#hasReadFailed = true;
    return cannotRead(this.#path, cause);
  }

  #failedWithin(milliseconds: number): RealmgateError | undefined {
    return this.#failure && performance.now() - this.#failure.at < milliseconds ? this.#failure.error : undefined;
  }
}

/** Makes the file whole or not at all, so that an empty one is known to be damaged. */
async function create(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { force: true });
  const file = openLmdb(draft);
  // A commit syncs the file, which its creation does not.
  file.putSync(Buffer.from('realmgate'), '');
  await file.close();
  rmSync(`${draft}-lock`);
  await renameDurably(draft, path);
}

/** LMDB gives the reason for a failed commit as a second rejected promise. */
function reasonFor(failure: unknown): unknown {
  const commitError = failure instanceof Error && 'commitError' in failure ? failure.commitError : undefined;
  return commitError instanceof Promise ? commitError.catch((reason: unknown) => reason) : failure;
}
