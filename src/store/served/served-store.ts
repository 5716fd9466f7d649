import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { RealmgateError, type ErrorCode } from '../../wire/index.js';
import { BuiltInStore } from '../built-in-store.js';
import type { Edit, Outcomes } from '../edits.js';
import type { Bounds } from '../ranges.js';
import type { Change, Doc } from '../store.js';
import { readLines, writeLine } from './lines.js';

/** A `store` setting of this and a socket's path names a served store. Tests use it in place of a database. */
export const SERVED_SCHEME = 'served:';

const ANSWER_MS = 10_000;
const GONE = 'The process that holds the store has gone.';
const SILENT = 'The process that holds the store does not answer.';

interface PendingCall {
  resolve: (json: string) => void;
  reject: (error: RealmgateError) => void;
}

/** The server is this same program, so a line holds what its word says. */
const parseDocs: (json: string) => Doc[] = JSON.parse;
const parseChange: (json: string) => Change = JSON.parse;
const parseFailure: (json: string) => { code: ErrorCode; message: string } = JSON.parse;
const parseState: (json: string) => { shared: boolean; problem?: string } = JSON.parse;

/** An edit holds JSON already, which goes into the line as it is. */
function writeOf({ kind, table, id, text, expect }: Edit): string {
  if (kind === 'remove') return JSON.stringify({ table, expect, id, remove: true });
  return `${JSON.stringify({ table, expect }).slice(0, -1)},"doc":${text}}`;
}

/** A store that another process holds, and serves with `serveStore`. Workers use it. */
export class ServedStore extends BuiltInStore {
  shared = false;
  problem: string | undefined;
  readonly #stream: Duplex;
  readonly #calls = new Map<number, PendingCall>();
  readonly #watchers = new Map<number, (change: Change) => void>();
  readonly #writes = new Set<Promise<unknown>>();
  #lastNumber = 0;

  private constructor(stream: Duplex) {
    super();
    this.#stream = stream;
    readLines(stream, Infinity, (number, word, json) => this.#read(number, word, json));
    stream.on('error', () => undefined);
    stream.on('end', () => stream.destroy());
    stream.on('close', () => {
      this.problem = GONE;
      for (const call of this.#calls.values()) call.reject(new RealmgateError('unavailable', GONE));
    });
  }

  /** Takes a stream to the server, or the path of its socket. It does not connect again: the server ends with its users. */
  static async open(server: Duplex | string): Promise<ServedStore> {
    const store = new ServedStore(typeof server === 'string' ? connect(server) : server);
    await store.#answerTo(0);
    return store;
  }

  async *scan(table: string): AsyncIterable<Doc> {
    yield* await this.readTable(table);
  }

  protected override async readTable(table: string): Promise<Doc[]> {
    return parseDocs(await this.#call('list', JSON.stringify([table])));
  }

  protected async readText(table: string, id: string): Promise<string | undefined> {
    const json = await this.#call('get', JSON.stringify([table, id]));
    return json === 'null' ? undefined : json;
  }

  protected async readRange(table: string, { prefix, after, limit }: Bounds): Promise<Doc[]> {
    const range = { prefix, after, limit: limit === Infinity ? undefined : limit };
    return parseDocs(await this.#call('range', JSON.stringify([table, range])));
  }

  protected applyEdits(group: Edit[]): Promise<Outcomes> {
    const [first] = group;
    const written = first?.kind === 'patch' ? this.#patch(first) : this.#commit(group);
    const forget = () => this.#writes.delete(written);
    this.#writes.add(written);
    written.then(forget, forget);
    return written;
  }

  protected finishEdits(): Promise<unknown> {
    return Promise.allSettled(this.#writes);
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const number = ++this.#lastNumber;
    this.#watchers.set(number, listener);
    writeLine(this.#stream, number, 'watch', JSON.stringify([table]));
    return () => this.#watchers.delete(number) && writeLine(this.#stream, number, 'unwatch', '[]');
  }

  protected release(): void {
    this.#stream.destroy();
  }

  async #patch(edit: Edit): Promise<Outcomes> {
    const { table, id, text, expect = {} } = edit;
    const json = await this.#call('patch', `["${table}",${JSON.stringify(id)},${text},${JSON.stringify(expect)}]`);
    return new Map(json === 'null' ? [] : [[edit, json]]);
  }

  async #commit(group: Edit[]): Promise<Outcomes> {
    const isDone = (await this.#call('commit', `[${group.map(writeOf).join()}]`)) === 'true';
    return new Map(isDone ? group.map((edit) => [edit, edit.kind === 'put' ? edit.text : undefined]) : []);
  }

  #call(method: string, json: string): Promise<string> {
    writeLine(this.#stream, ++this.#lastNumber, method, json);
    return this.#answerTo(this.#lastNumber);
  }

  #answerTo(number: number): Promise<string> {
    if (this.#stream.destroyed) return Promise.reject(new RealmgateError('unavailable', GONE));
    // When it was this process that stalled, the answer is in the stream already: read that first.
    const timer = setTimeout(() => setImmediate(() => this.#giveUp(number)), ANSWER_MS);
    return new Promise<string>((resolve, reject) => this.#calls.set(number, { resolve, reject })).finally(() => {
      clearTimeout(timer);
      this.#calls.delete(number);
    });
  }

  #giveUp(number: number): void {
    const call = this.#calls.get(number);
    if (!call) return;
    this.problem ??= SILENT;
    call.reject(new RealmgateError('unavailable', SILENT));
  }

  #read(number: number, word: string, json: string): void {
    if (this.problem === SILENT) this.problem = undefined;
    if (word === 'change') return this.#watchers.get(number)?.(parseChange(json));
    if (word === 'state') ({ shared: this.shared, problem: this.problem } = parseState(json));
    if (word !== 'failed') return this.#calls.get(number)?.resolve(json);
    const { code, message } = parseFailure(json);
    this.#calls.get(number)?.reject(new RealmgateError(code, message));
  }
}
