import type { AdminCalls } from '../../src/app/index.js';
import type { CapturedFrame } from '../../src/inspection/index.js';
import { call, codeOf, route } from '../admin-api.js';
import { forget, keep, keptKeys, keptValues } from './kept.js';

type Answer<Name extends keyof AdminCalls> = Awaited<ReturnType<AdminCalls[Name]>>;

/** The frames of one poll, as the browser keeps them. */
interface Batch {
  key: string;
  title: string;
  /** When the session's first trace began, by this machine's clock. */
  began: number;
  frames: CapturedFrame[];
}

const POLL_MS = 300;
const RETRY_MS = 1000;
const MOST_FRAMES = 100_000;
const MOST_BYTES = 64 * 2 ** 20;
const KEPT_MS = 24 * 3600_000;
/** The failures that may pass. */
const PASSING = ['lost', 'unavailable', 'internal'];

const sleep = (ms: number) => new Promise((resume) => setTimeout(resume, ms));
const bytesIn = (frames: CapturedFrame[]) => frames.reduce((sum, { bytes }) => sum + bytes.length, 0);

export async function forgetOldTraces(): Promise<void> {
  const keys = await keptKeys('trace ');
  await forget(keys.filter((key) => Number(key.split(' ').at(-1)) < Date.now() - KEPT_MS));
}

/** One session's frames, read from the server while it is live. Stopping and starting again adds to them. */
export class LiveTrace {
  readonly session: string;
  /** It grows at its end, and is replaced when old frames are dropped. */
  frames: CapturedFrame[] = [];
  title: string;
  /** Frames that came faster than a trace may carry, or when there was no room. */
  skipped = 0;
  state: 'live' | 'reconnecting' | 'stopped' = 'stopped';
  /** Why it ended, unless it was stopped. */
  ending: unknown;
  readonly #onChange: () => void;
  readonly #mayDrop: () => boolean;
  readonly #restored: Promise<void>;
  readonly #batches: Batch[] = [];
  #began: number | undefined;
  #bytes = 0;
  #runs = 0;

  /** Unless `mayDrop`, a full trace skips new frames and keeps the old ones. */
  constructor(session: string, onChange: () => void, mayDrop: () => boolean) {
    this.title = this.session = session;
    this.#onChange = onChange;
    this.#mayDrop = mayDrop;
    this.#restored = keptValues<Batch>(`trace ${session} `).then((batches) => {
      for (const batch of batches) this.#add(batch);
      this.#began = batches[0]?.began;
      this.title = batches.at(-1)?.title ?? session;
    });
  }

  start(): void {
    const run = ++this.#runs;
    [this.state, this.ending] = ['live', undefined];
    this.#onChange();
    this.#run(() => run === this.#runs).catch((error: unknown) => {
      if (run === this.#runs) this.stop(error);
    });
  }

  stop(ending?: unknown): void {
    this.#runs++;
    [this.state, this.ending] = ['stopped', ending];
    this.#onChange();
  }

  clear(): void {
    this.#drop(this.#batches.length);
    this.skipped = 0;
    this.#onChange();
  }

  async #run(isWanted: () => boolean): Promise<void> {
    await this.#restored;
    while (isWanted()) {
      const started = await this.#ask<Answer<'startTrace'>>(isWanted, 'POST admin/traces', { session: this.session });
      try {
        await this.#read(started, isWanted);
      } catch (error) {
        // The server ends a trace that is long unread, as after a laptop's sleep. The session may still be there.
        if (codeOf(error) !== 'not_found') throw error;
        await sleep(POLL_MS);
      } finally {
        // If this fails, the trace ends by itself.
        call(route`DELETE admin/traces/${started.id}`).catch(() => undefined);
      }
    }
  }

  async #ask<T>(isWanted: () => boolean, line: string, body?: object): Promise<T> {
    for (; ; await sleep(RETRY_MS)) {
      try {
        const answer = await call<T>(line, body);
        if (isWanted()) this.state = 'live';
        return answer;
      } catch (error) {
        const code = codeOf(error) ?? '';
        if (!isWanted() || !(PASSING.includes(code) || (code === 'limit' && !body))) throw error;
        this.state = 'reconnecting';
        this.#onChange();
      }
    }
  }

  async #read(
    { id, framings, identity, address, channel }: Answer<'startTrace'>,
    isWanted: () => boolean,
  ): Promise<void> {
    const now = Date.now();
    const began = (this.#began ??= now);
    this.title = `${identity ?? address} in ${channel}`;
    // Frames have passed unseen since any earlier trace.
    let lastKept = this.frames.length > 0 ? -1 : 0;
    for (let after = 0; isWanted(); await sleep(POLL_MS)) {
      const line = route`GET admin/traces/${id}?after=${after}`;
      const { frames, seen, ended } = await this.#ask<Answer<'readTrace'>>(isWanted, line);
      if (!isWanted()) return;
      const kept = this.#makeRoom() ? frames : [];
      const added = kept.flatMap(({ number, direction, at, base64 }): CapturedFrame[] => {
        const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
        const time = (now - began + at) / 1000;
        const frame = {
          bytes,
          time,
          framing: framings[direction],
          from: direction === 'in' ? 'client' : 'server',
        } as const;
        const isNext = number === lastKept + 1;
        lastKept = number;
        const problem = 'The trace lacks some frames here.';
        return isNext
          ? [frame]
          : [{ bytes: new Uint8Array(), time, framing: framings.out, kind: 'gap', problem }, frame];
      });
      this.skipped += seen - after - kept.length;
      after = seen;
      if (added.length > 0) {
        const batch = { key: `trace ${this.session} ${Date.now()}`, title: this.title, began, frames: added };
        this.#add(batch);
        void keep(batch.key, batch);
      }
      if (ended) throw new Error('The session has ended.');
      this.#onChange();
    }
  }

  #add(batch: Batch): void {
    this.#batches.push(batch);
    this.frames.push(...batch.frames);
    this.#bytes += bytesIn(batch.frames);
  }

  /** A tenth goes at once, since the list is then read afresh. */
  #makeRoom(): boolean {
    const isFull = () => this.frames.length >= MOST_FRAMES || this.#bytes >= MOST_BYTES;
    while (isFull() && this.#mayDrop()) this.#drop(Math.ceil(this.#batches.length / 10));
    return !isFull();
  }

  #drop(batches: number): void {
    void forget(this.#batches.splice(0, batches).map(({ key }) => key));
    this.frames = this.#batches.flatMap(({ frames }) => frames);
    this.#bytes = bytesIn(this.frames);
  }
}
