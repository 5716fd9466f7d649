import { refuse, type Refusal, type RefusalReason } from '../wire/index.js';
import { CLOSED } from './connection.js';
import type { ClientSettings } from './options.js';
import { Refused, unreachable } from './refused.js';

const REASONS: Partial<Record<number, RefusalReason>> = { 401: 'auth', 429: 'limit', 503: 'unavailable' };

/** A GET, or with a body a POST, of JSON. An error status gives a refusal, and anything but JSON rejects. */
export async function fetchJson<Answer>(url: URL, signal: AbortSignal, body?: object): Promise<Answer | Refusal> {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(url, { signal, ...post }).catch((error: unknown) => {
    // Node gives a cause. A browser has only words such as "Failed to fetch".
    throw error instanceof TypeError && !error.cause ? new Error(CLOSED) : error;
  });
  if (!response.headers.get('content-type')?.includes('json')) {
    await response.body?.cancel();
    throw new Error(`it answered ${response.status} without JSON`);
  }
  const answer: unknown = await response.json();
  if (response.ok) return answer as Answer;
  const { message = response.statusText, ...refusal } = answer as Partial<Refusal>;
  return refusal.status === 0 ? (answer as Refusal) : refuse(REASONS[response.status] ?? 'request', message);
}

function fetchWithin<Answer>(milliseconds: number, url: URL, body?: object): Promise<Answer | Refusal> {
  const control = new AbortController();
  const timer = setTimeout(() => control.abort(), milliseconds);
  return fetchJson<Answer>(url, control.signal, body).finally(() => clearTimeout(timer));
}

const RETURN_TICKET_MS = 2000;

/** Gives back a ticket, a place in a queue or a held seat. Nobody waits: if this fails, they expire anyway. */
export function returnTicket({ url }: ClientSettings, claim: { channel: string; ticket: string }): void {
  fetchWithin(RETURN_TICKET_MS, new URL('lobby/leave', url), claim).catch(() => undefined);
}

const isRefusal = (answer: object): answer is Refusal => 'status' in answer && answer.status === 0;

/** Asks the gateway once, and rejects with `Refused` whatever goes wrong. */
export async function askGateway<Answer extends object>(
  settings: ClientSettings,
  path: string,
  body?: object,
): Promise<Answer> {
  const { url, timeoutSeconds } = settings;
  const answer = await fetchWithin<Answer>(timeoutSeconds * 1000, new URL(path, url), body).catch((error: unknown) =>
    Promise.reject(unreachable(url, error)),
  );
  if (isRefusal(answer)) throw new Refused(answer);
  return answer;
}
