import { useEffect, useState } from 'preact/hooks';
import type { AdminCalls } from '../../src/app/index.js';
import { messageOf } from '../../src/wire/index.js';
import { call, codeOf } from '../admin-api.js';
import { signOut } from './credential.js';
import { SharedState } from './shared-state.js';

/** What an operation answers. */
export type Answer<Name extends keyof AdminCalls> = Awaited<ReturnType<AdminCalls[Name]>>;

const POLL_MS = 2000;
const changes = new SharedState(0);

/** The last thing to tell the operator about what they did. */
export const toast = new SharedState<{ text: string; isBad?: boolean } | undefined>(undefined);

/** Makes a change, after which everything on show is read afresh. */
export const change = <Result>(line: string, body?: object): Promise<Result> =>
  call<Result>(line, body).finally(() => changes.value++);

/** Makes a change that has no form to show its failure in. */
export async function act(line: string, body: object | undefined, done: string): Promise<void> {
  toast.value = await change(line, body).then(
    () => ({ text: done }),
    (error: unknown) => ({ text: messageOf(error), isBad: true }),
  );
}

export interface Polled<Data> {
  /** The last good answer. */
  data?: Data;
  /** When it came. */
  at?: Date;
  /** Why there is no newer one. */
  error?: unknown;
}

/** Reads a route again and again while the tab is in view. An answer that a change has overtaken is dropped. */
export function usePolled<Data>(line: string, isPaused = false): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data>>({});
  const changesSoFar = changes.use();
  useEffect(() => {
    const ended = new AbortController();
    let timer: number | undefined;
    async function poll() {
      timer = undefined;
      const update = await call<Data>(line).then(
        (data) => ({ data, at: new Date(), error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (ended.signal.aborted) return;
      if (codeOf(update.error) === 'unauthorized')
        return signOut('Your sign-in has expired, or the token has changed.');
      setPolled((last) => ({ ...last, ...update }));
      if (!isPaused) timer = window.setTimeout(pollIfSeen, POLL_MS);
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
  }, [line, isPaused, changesSoFar]);
  return polled;
}
