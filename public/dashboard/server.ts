import { useEffect, useState } from 'preact/hooks';
import type { AdminCalls } from '../../src/app/index.js';
import { messageOf } from '../../src/wire/index.js';
import { codeOf } from '../admin-api.js';
import { callSignedIn } from './credential.js';
import { SharedState } from './shared-state.js';

/** What an operation answers. */
export type Answer<Name extends keyof AdminCalls> = Awaited<ReturnType<AdminCalls[Name]>>;

export const POLL_MS = 2000;
const changes = new SharedState(0);

/** The last thing to tell the operator about what they did. */
export const toast = new SharedState<{ text: string; isBad?: boolean } | undefined>(undefined);

/** Makes a change, after which everything on show is read afresh. */
export const change = <Result>(line: string, body?: object): Promise<Result> =>
  callSignedIn<Result>(line, body).finally(() => changes.value++);

export const showFailure = (error: unknown): void => void (toast.value = { text: messageOf(error), isBad: true });

/** Tells how something went that has no form to show its failure in. */
export const act = (work: Promise<string>): Promise<void> =>
  work.then((text) => void (toast.value = { text }), showFailure);

export interface Polled<Data> {
  /** The last good answer. It outlasts a failure only if the server is lost, which the header then says. */
  data?: Data;
  /** What it answers. Until a new route has been read, that is still the one before. */
  line?: string;
  /** When it came. */
  at?: Date;
  /** Why there is no newer one. */
  error?: unknown;
}

/**
 * Reads a route again and again while the tab is in view, or with `once`, until it succeeds and after each change. An
 * answer that a change has overtaken is dropped.
 */
export function usePolled<Data>(line: string, everyMs: number | 'once' = POLL_MS): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data>>({});
  const changesSoFar = changes.use();
  useEffect(() => {
    const ended = new AbortController();
    let timer: number | undefined;
    async function poll() {
      timer = undefined;
      const update = await callSignedIn<Data>(line).then(
        (data) => ({ data, line, at: new Date(), error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (ended.signal.aborted) return;
      setPolled((last) => (codeOf(update.error) === 'lost' && last.line === line ? { ...last, ...update } : update));
      const wait = update.error === undefined ? everyMs : POLL_MS;
      if (wait !== 'once') timer = window.setTimeout(pollIfSeen, wait);
    }
    function pollIfSeen() {
      if (timer === undefined || document.hidden) return;
      clearTimeout(timer);
      void poll();
    }
    document.addEventListener('visibilitychange', pollIfSeen, { signal: ended.signal });
    void poll();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [line, everyMs, changesSoFar]);
  return polled;
}
