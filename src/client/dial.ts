import type { Directed, JoinRequest } from '../wire/index.js';
import { backoff, sleep } from './backoff.js';
import type { Emit } from './events.js';
import { giveUp } from './http.js';
import type { Attempt, Link } from './link.js';
import type { Settings } from './options.js';
import { Refused, unreachable } from './refused.js';
import { socketTransport } from './socket-link.js';
import { tcpTransport } from './tcp-link.js';

/** A first join waits this many timeouts for its answer, since the server's checks may be slow. */
const JOIN_PATIENCE = 5;

export interface Dialling {
  request: JoinRequest;
  address?: Directed;
  signal: AbortSignal;
  emit: Emit;
  /** The ticket is a transfer's, whose seat waits through an outage. */
  isTransfer?: boolean;
}

/** Asks for a seat, waits in the queue, and tries again with jitter until there is an answer or the time is up. */
export async function dial(settings: Settings, dialling: Dialling): Promise<Link | Directed> {
  const { address, signal, emit, isTransfer = false } = dialling;
  let { request } = dialling;
  const transport = settings.transport === 'tcp' ? tcpTransport : socketTransport;
  const patience = settings.timeoutSeconds * 1000 * (request.received === undefined ? JOIN_PATIENCE : 1);
  let failures = 0;
  let failingSince: number | undefined;
  /** An attempt went unanswered, so the ticket may have been used, and the session may be waiting to be resumed. */
  let mayBeSeated = false;

  async function attempt(): ReturnType<typeof transport> {
    const control = new AbortController();
    const abort = () => control.abort();
    const expire = () => control.abort(new DOMException('it did not answer in time', 'TimeoutError'));
    let timer = setTimeout(expire, patience);
    const onTicket: Attempt['onTicket'] = ({ channel, ticket }) => (request = { ...request, channel, ticket });
    const onQueue: Attempt['onQueue'] = ({ ticket, ...place }, isPolled) => {
      onTicket({ channel: place.channel, ticket });
      failures = 0;
      failingSince = undefined;
      clearTimeout(timer);
      if (isPolled) timer = setTimeout(expire, patience + 2000);
      const { channel, position, size, wait } = place;
      emit('queue', { channel, position, size, wait });
    };
    signal.addEventListener('abort', abort);
    try {
      return await transport(settings, { request, address, signal: control.signal, onTicket, onQueue });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  async function persist(): Promise<Link | Directed> {
    for (;;) {
      signal.throwIfAborted();
      const answer = await attempt().catch((error: unknown) => unreachable(settings.url, error));
      if ('welcome' in answer || ('status' in answer && answer.status === 1)) return answer;
      signal.throwIfAborted();
      const cause = answer instanceof Refused ? answer : new Refused(answer);
      const isResume = request.received !== undefined;
      if (answer === cause) mayBeSeated ||= request.ticket !== undefined;
      else if (cause.reason === 'ticket' && mayBeSeated && request.resumable && !isResume) {
        request = { ...request, received: 0 };
        continue;
      } else if (cause.reason !== 'limit' && !(cause.reason === 'unavailable' && (isResume || isTransfer))) throw cause;

      const delay = backoff(++failures);
      failingSince ??= performance.now();
      if (performance.now() + delay - failingSince > settings.retrySeconds * 1000) throw cause;
      emit('retry', { delay, cause });
      await sleep(delay, signal);
    }
  }

  try {
    return await persist();
  } catch (error) {
    // Left alone, the ticket would keep its place, and then a seat, until its time ran out.
    const { channel, ticket, received } = request;
    if (channel !== undefined && ticket !== undefined && received === undefined) giveUp(settings, { channel, ticket });
    throw error;
  }
}
