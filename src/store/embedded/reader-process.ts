// LMDB trusts its file, and ends the process at a page that is missing or malformed. So another process goes first.
import { fork } from 'node:child_process';
import { statSync } from 'node:fs';
import { toNamespacedPath } from 'node:path';
import type { RootDatabaseOptions } from 'lmdb';
import { checkAccess, LMDB_OPTIONS } from './lmdb-file.js';

export interface Opening {
  path: string;
  options: RootDatabaseOptions;
}
export interface Keys {
  start: Buffer;
  end: Buffer;
}
export type Request = Opening | Keys;

interface Entry {
  key: Buffer;
  value: string;
}
export type Reply = { entries: Entry[] } | { failure: string; isDamage: boolean };

const PROGRAM = new URL('reader-program.js', import.meta.url);
const CRASH_SIGNALS = ['SIGBUS', 'SIGSEGV', 'SIGABRT', 'SIGFPE', 'SIGILL', 'SIGTRAP'];
/** Windows has no signals: it gives 3 or 134 for an abort, and a status of its own for the rest. */
const isCrashCode = (code: number) => code === 3 || code === 134 || code >= 0xc0000000;

/** The file is at fault, and not the machine. */
export class Damage extends Error {
  constructor(sign: string) {
    super(`it is damaged (${sign}). Move it away, and import a backup`);
  }
}

/** A process that has read all of an LMDB file and found it sound, and holds a snapshot of it. */
export class ReaderProcess {
  readonly #child = fork(PROGRAM, { execArgv: [], serialization: 'advanced', stdio: 'ignore' });
  readonly #ended = new Promise<Error>((resolve) =>
    this.#child.on('error', resolve).on('exit', (code, signal) => {
      const hasCrashed = signal ? CRASH_SIGNALS.includes(signal) : isCrashCode(code ?? 0);
      resolve(
        hasCrashed
          ? new Damage('LMDB cannot read it')
          : new Error(`the process that reads it ended with ${signal ?? String(code)}`),
      );
    }),
  );
  #settle?: (reply: Reply | Error) => void;

  private constructor() {
    void this.#ended.then((cause) => this.#settle?.(cause));
    // Under `node --watch`, Node sends messages of its own.
    this.#child.on('message', (reply: Reply) => ('entries' in reply || 'failure' in reply) && this.#settle?.(reply));
  }

  /** Rejects with a `Damage` if the file is not sound. Unless `readOnly`, a write is tried too, and taken back. */
  static async open(path: string, readOnly: boolean): Promise<ReaderProcess> {
    checkAccess(path, readOnly);
    // LMDB would take it for a new one.
    if (statSync(path).size === 0) throw new Damage('it is empty');
    const opening = { path: toNamespacedPath(path), options: { ...LMDB_OPTIONS, readOnly } };
    // LMDB tells readers apart by process id, and one in another container may have the same. The next has a new id.
    return ReaderProcess.#start(opening).catch((error: unknown) =>
      error instanceof Damage ? Promise.reject(error) : ReaderProcess.#start(opening),
    );
  }

  static async #start(opening: Opening): Promise<ReaderProcess> {
    const reader = new ReaderProcess();
    try {
      await reader.#ask(opening);
      return reader;
    } catch (error) {
      await reader.close();
      throw error;
    }
  }

  /** The values of a range of keys, in order. One such walk may be under way at a time. */
  async *values({ start, end }: Keys): AsyncGenerator<string> {
    for (;;) {
      const entries = await this.#ask({ start, end });
      const last = entries.at(-1);
      if (!last) return;
      for (const { value } of entries) yield value;
      start = Buffer.concat([last.key, Buffer.of(0)]);
    }
  }

  async close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    await this.#ended;
  }

  async #ask(request: Request): Promise<Entry[]> {
    if (!this.#child.connected) throw await this.#ended;
    const reply = await new Promise<Reply | Error>((resolve) => {
      this.#settle = resolve;
      // If it cannot be sent, the process is ending, and that says why.
      this.#child.send(request, () => undefined);
    });
    if (reply instanceof Error) throw reply;
    if ('entries' in reply) return reply.entries;
    throw reply.isDamage ? new Damage(reply.failure) : new Error(reply.failure);
  }
}
