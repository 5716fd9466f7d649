// A trace may hold a password, so it stays in memory, and is in the tab's storage only while the page reloads.
import type { CapturedFrame } from '../../src/inspection/index.js';
import { savedToken, TRACE_KEY } from '../admin-api.js';

export interface KeptTrace<Frame = CapturedFrame> {
  session: string;
  title: string;
  /** When the session's first trace began, by this machine's clock. */
  began: number | undefined;
  frames: Frame[];
}

type Stored = KeptTrace<Omit<CapturedFrame, 'bytes'> & { bytes: string }> & { at: number };

const RELOAD_MS = 60_000;
/** Browsers give a tab about 5 MB. */
const MOST_CHARACTERS = 2_000_000;
const CHARACTERS_PER_FRAME = 100;

export const fromBase64 = (text: string) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const toBase64 = (bytes: Uint8Array) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));

/** Keeps the newest frames that fit. */
export function keepForReload({ session, title, began, frames }: KeptTrace): void {
  if (savedToken() === null) return;
  let room = MOST_CHARACTERS;
  const lastLeftOut = frames.findLastIndex(({ bytes }) => (room -= (bytes.length * 4) / 3 + CHARACTERS_PER_FRAME) < 0);
  const newest = frames.slice(lastLeftOut + 1).map((frame) => ({ ...frame, bytes: toBase64(frame.bytes) }));
  const stored: Stored = { session, title, began, frames: newest, at: Date.now() };
  sessionStorage.setItem(TRACE_KEY, JSON.stringify(stored));
}

/** Takes the trace out of the storage. */
export function takeReloaded(): KeptTrace | undefined {
  const parse: (text: string) => Stored | null = JSON.parse;
  const stored = parse(sessionStorage.getItem(TRACE_KEY) ?? 'null');
  sessionStorage.removeItem(TRACE_KEY);
  if (!stored || Date.now() - stored.at > RELOAD_MS) return undefined;
  return { ...stored, frames: stored.frames.map((frame) => ({ ...frame, bytes: fromBase64(frame.bytes) })) };
}
