// What the TCP and WebSocket transports share: the lobby over HTTP.
import type { Directed, DirectedToUrl, QueuePosition, Refusal, Seated } from '../wire/index.js';
import type { JoinAttempt } from './connection.js';
import { fetchJson, returnTicket } from './http.js';
import type { ClientSettings } from './options.js';

/** How long the server gets to close its side. */
export const CLOSE_MS = 2000;

/** Asks for a ticket, and waits in the queue if need be. An external channel's answer has no ticket. */
export async function takeTicket<Answer extends Directed | DirectedToUrl>(
  settings: ClientSettings,
  attempt: JoinAttempt,
  via: 'tcp' | 'websocket',
): Promise<Answer | Refusal> {
  const url = new URL('lobby/tickets', settings.url);
  const post = (body: object) =>
    fetchJson<Answer | (QueuePosition & { status: 2 })>(url, attempt.signal, { ...body, via });
  let answer = await post(attempt.request);
  while (answer.status === 2) {
    attempt.onQueue(answer, true);
    answer = await post({ channel: answer.channel, ticket: answer.ticket });
  }
  if (answer.status === 1 && answer.ticket !== undefined && answer.channel !== undefined)
    attempt.onTicket({ channel: answer.channel, ticket: answer.ticket, code: answer.code });
  return answer;
}

/** Call once a connection that was ended on purpose has closed. With no goodbye, the server would hold its seat. */
export function giveUpSeat(settings: ClientSettings, { channel, ticket }: Seated): void {
  if (!settings.protocol.goodbye && channel && ticket) returnTicket(settings, { channel, ticket });
}
