import type { AdminCalls } from '../../src/app/index.js';
import type { CapturedFrame } from '../../src/inspection/index.js';
import { call, codeOf, route } from '../admin-api.js';
import { fromBase64, type KeptTrace } from './reloaded-trace.js';

type Answer<Name extends keyof AdminCalls> = Awaited<ReturnType<AdminCalls[Name]>>;

const POLL_MS = 300;
const RETRY_MS = 1000;
const MOST_FRAMES = 100_000;
const MOST_BYTES = 64 * 2 ** 20;
/** The failures that may pass. */
const PASSING = ['lost', 'unavailable', 'internal'];

const sleep = (ms: number) => new Promise((resume) => setTimeout(resume, ms));
const bytesIn = (frames: CapturedFrame[]) => frames.reduce((sum, { bytes }) => sum + bytes.length, 0);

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
  began: number | undefined;
  readonly #onChange: () => void;
  readonly #mayDrop: () => boolean;
  #bytes = 0;
  #runs = 0;

  /** Unless `mayDrop`, a full trace skips new frames and keeps the old ones. */
  constructor(session: string, onChange: () => void, mayDrop: () => boolean, kept?: KeptTrace) {
    this.title = this.session = session;
    this.#onChange = onChange;
    this.#mayDrop = mayDrop;
    if (kept?.session !== session) return;
    [this.title, this.began] = [kept.title, kept.began];
    this.#add(kept.frames);
  }

  start(): void {
    const run = ++this.#runs;
    [this.state, this.ending] = ['live', undefined];
    this.#onChange();
    this.#run(() => run === this.#runs).catch((error: unknown) => {
      if (codeOf(error) === 'unauthorized') this.clear();
      if (run === this.#runs) this.stop(error);
    });
  }

  stop(ending?: unknown): void {
    this.#runs++;
    [this.state, this.ending] = ['stopped', ending];
    this.#onChange();
  }

  clear(): void {
    this.#drop(this.frames.length);
    this.skipped = 0;
    this.#onChange();
  }

  async #run(isWanted: () => boolean): Promise<void> {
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
    const began = (this.began ??= now);
    this.title = `${identity ?? address} in ${channel}`;
    // Frames have passed unseen since any earlier trace.
    let lastKept = this.frames.length > 0 ? -1 : 0;
    for (let after = 0; isWanted(); await sleep(POLL_MS)) {
      const line = route`GET admin/traces/${id}?after=${after}`;
      const { frames, seen, ended } = await this.#ask<Answer<'readTrace'>>(isWanted, line);
      if (!isWanted()) return;
      const kept = this.#makeRoom() ? frames : [];
      const added = kept.flatMap(({ number, direction, at, base64 }): CapturedFrame[] => {
        const bytes = fromBase64(base64);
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
      this.#add(added);
      if (ended) throw new Error('The session has ended.');
      this.#onChange();
    }
  }

  #add(frames: CapturedFrame[]): void {
    this.frames.push(...frames);
    this.#bytes += bytesIn(frames);
  }

  /** A tenth goes at once, since the list is then read afresh. */
  #makeRoom(): boolean {
    const isFull = () => this.frames.length >= MOST_FRAMES || this.#bytes >= MOST_BYTES;
    while (isFull() && this.#mayDrop()) this.#drop(Math.ceil(this.frames.length / 10));
    return !isFull();
  }

  #drop(count: number): void {
    this.frames = this.frames.slice(count);
    this.#bytes = bytesIn(this.frames);
  }
}
