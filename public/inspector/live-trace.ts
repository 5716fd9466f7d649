import type { AdminCalls } from '../../src/app/index.js';
import { EntityFrames, type LinkedFrame } from '../../src/inspection/index.js';
import { call, route } from '../admin-api.js';

type Answer<Name extends keyof AdminCalls> = Awaited<ReturnType<AdminCalls[Name]>>;

export interface Traced {
  direction: 'in' | 'out';
  at: number;
  framing: string;
  bytes: Uint8Array;
  /** Set for an entity frame. */
  linked?: LinkedFrame;
}

const POLL_MS = 300;
const MOST_FRAMES = 10_000;
const MOST_BYTES = 32 * 2 ** 20;

/** Reads a trace from the server until it is stopped or ends, and keeps its newest frames. */
export class LiveTrace {
  readonly frames: Traced[] = [];
  readonly entities = new EntityFrames('trace');
  /** Frames that came faster than a trace may carry. */
  skipped = 0;
  isLive = true;
  /** Why it ended, unless it was stopped. */
  ending: unknown;
  started?: Answer<'startTrace'>;
  readonly #onChange: () => void;
  #bytes = 0;

  constructor(session: string, onChange: () => void) {
    this.#onChange = onChange;
    this.#run(session).catch((error: unknown) => {
      if (this.isLive) this.ending = error;
      this.stop();
    });
  }

  stop(): void {
    this.isLive = false;
    this.#onChange();
  }

  async #run(session: string): Promise<void> {
    const { id, framings } = (this.started = await call<Answer<'startTrace'>>('POST admin/traces', { session }));
    let [after, received, lastNumber] = [0, 0, 0];
    try {
      while (this.isLive) {
        const { frames, seen, ended } = await call<Answer<'readTrace'>>(route`GET admin/traces/${id}?after=${after}`);
        for (const { number, direction, at, base64 } of frames) {
          const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
          if (number > lastNumber + 1) this.entities.skip();
          lastNumber = number;
          const framing = framings[direction];
          const linked = direction === 'out' && framing === 'darkrift' ? this.entities.add(bytes) : undefined;
          this.#keep({ direction, at, framing, bytes, linked });
        }
        [after, received] = [seen, received + frames.length];
        this.skipped = seen - received;
        if (ended) throw new Error('The session has ended.');
        this.#onChange();
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
    } finally {
      // If this fails, the trace ends by itself.
      call(route`DELETE admin/traces/${id}`).catch(() => undefined);
    }
  }

  #keep(frame: Traced): void {
    this.frames.push(frame);
    this.#bytes += frame.bytes.length;
    while (this.frames.length > MOST_FRAMES || this.#bytes > MOST_BYTES)
      this.#bytes -= this.frames.shift()?.bytes.length ?? 0;
  }
}
