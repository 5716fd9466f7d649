import { existsSync } from 'node:fs';
import type { Scan, Snapshots } from '../built-in-store.js';
import { parseDoc } from '../edits.js';
import type { Doc } from '../store.js';
import { cannotOpen, cannotRead, keyOf, keysWith, storeFileIn } from './layout.js';
import { ReaderProcess, type Keys } from './reader-process.js';

/** The embedded store as it was at one moment. It can be opened beside the process that writes, from any container. */
export class EmbeddedSnapshot implements Snapshots {
  readonly #path: string;
  readonly #reader: ReaderProcess;

  private constructor(path: string, reader: ReaderProcess) {
    this.#path = path;
    this.#reader = reader;
  }

  static async open(folder: string): Promise<EmbeddedSnapshot> {
    const path = storeFileIn(folder);
    try {
      if (!existsSync(path)) throw new Error('there is no such file');
      return new EmbeddedSnapshot(path, await ReaderProcess.open(path, true));
    } catch (error) {
      throw cannotOpen(path, error);
    }
  }

  async get(table: string, id: string): Promise<Doc | undefined> {
    for await (const doc of this.#docs({ start: keyOf(table, id), end: keyOf(table, `${id}\0`) })) return doc;
    return undefined;
  }

  withSnapshot<T>(job: (scan: Scan) => Promise<T>): Promise<T> {
    return job((table) => this.#docs(keysWith(table, '')));
  }

  close(): Promise<void> {
    return this.#reader.close();
  }

  async *#docs(keys: Keys): AsyncGenerator<Doc> {
    try {
      for await (const text of this.#reader.values(keys)) yield parseDoc(text);
    } catch (error) {
      throw cannotRead(this.#path, error);
    }
  }
}
