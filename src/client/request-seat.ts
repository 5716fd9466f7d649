import { throwIfAborted, type Directed, type JoinRequest } from '../wire/index.js';
import { backoff, sleep } from './backoff.js';
import type { Emit } from './events.js';
import { returnTicket } from './http.js';
import type { JoinAttempt, ClientConnection } from './connection.js';
import { laggedConnection } from './lagged-connection.js';
import type { ClientSettings } from './options.js';
import { Refused, unreachable } from './refused.js';
import { socketIoTransport } from './socket-io-transport.js';
import { tcpTransport } from './tcp-transport.js';
import { webSocketTransport } from './websocket-transport.js';

const TRANSPORTS = { 'socket.io': socketIoTransport, websocket: webSocketTransport, tcp: tcpTransport };

/** A first join waits this many timeouts for its answer, since the server's checks may be slow. */
const TIMEOUTS_PER_JOIN = 5;

export interface SeatRequest {
  request: JoinRequest;
  address?: Directed;
  signal: AbortSignal;
  emit: Emit;
  /** The ticket is from a transfer. Its seat stays reserved, so `unavailable` is worth a retry. */
  isTransfer?: boolean;
}

/** Asks for a seat, waits in the queue, and tries again with jitter until there is an answer or the time is up. */
export async function requestSeat(
  settings: ClientSettings,
  seatRequest: SeatRequest,
): Promise<ClientConnection | Directed> {
  const { address, signal, emit, isTransfer = false } = seatRequest;
  let { request } = seatRequest;
  const transport = TRANSPORTS[settings.transport];
  const timeoutMs = settings.timeoutSeconds * 1000 * (request.received === undefined ? TIMEOUTS_PER_JOIN : 1);
  let failures = 0;
  let failingSince: number | undefined;
  /** An attempt went unanswered, here or at the gateway, so the ticket may have been used, and the session may be waiting to be resumed. */
  let mayBeSeated = false;
  /** The ticket is only a place that is polled by HTTP, and so cannot have seated anyone. */
  let isPolledPlace = false;
  /** A private room's, which comes with the first answer only. */
  let roomCode: string | undefined;
  const isForMatch =
    request.match !== undefined && (request.channel ?? request.host ?? request.host_name) === undefined;
  let hasLostPlace = false;

  async function attempt(): ReturnType<typeof transport> {
    const control = new AbortController();
    const abort = () => control.abort();
    const hasExpired = () => control.signal.aborted && !signal.aborted;
    let timer = setTimeout(abort, timeoutMs);
    const onTicket: JoinAttempt['onTicket'] = ({ channel, ticket, code }) => {
      request = { ...request, channel, ticket };
      roomCode ??= code;
      isPolledPlace = false;
    };
    const onQueue: JoinAttempt['onQueue'] = ({ ticket, ...place }, isPolled) => {
      onTicket({ channel: place.channel, ticket });
      isPolledPlace = isPolled;
      failures = 0;
      failingSince = undefined;
      clearTimeout(timer);
      if (isPolled) timer = setTimeout(abort, timeoutMs + 2000);
      const { channel, position, size, wait } = place;
      emit('queue', { channel, position, size, wait });
    };
    signal.addEventListener('abort', abort);
    try {
      return await transport(settings, { request, address, signal: control.signal, hasExpired, onTicket, onQueue });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  async function retryUntilAnswered(): Promise<ClientConnection | Directed> {
    for (;;) {
      throwIfAborted(signal);
      const answer = await attempt().catch((error: unknown) => unreachable(settings.url, error));
      if ('welcome' in answer) answer.welcome.code ??= roomCode;
      if ('welcome' in answer || ('status' in answer && answer.status === 1)) return answer;
      throwIfAborted(signal);
      const cause = answer instanceof Refused ? answer : new Refused(answer);
      const isResume = request.received !== undefined;
      if (answer === cause) mayBeSeated ||= request.ticket !== undefined && !isPolledPlace;
      else if (cause.reason === 'ticket' && mayBeSeated && request.resumable && !isResume) {
        request = { ...request, received: 0 };
        continue;
      } else if (cause.reason === 'ticket' && isForMatch && request.ticket !== undefined) {
        // The matchmaker has started again, or the seat has expired.
        [request, mayBeSeated, hasLostPlace] = [seatRequest.request, false, true];
      } else {
        const outlastsOutage = isResume || isTransfer || (hasLostPlace && request.ticket === undefined);
        if (cause.reason !== 'limit' && !(cause.reason === 'unavailable' && outlastsOutage)) throw cause;
        mayBeSeated ||= isTransfer;
      }

      const delay = backoff(++failures);
      failingSince ??= performance.now();
      if (performance.now() + delay - failingSince > settings.retrySeconds * 1000) throw cause;
      emit('retry', { delay, cause });
      await sleep(delay, signal);
    }
  }

  try {
    const answer = await retryUntilAnswered();
    return settings.lag && 'welcome' in answer ? laggedConnection(answer, settings.lag) : answer;
  } catch (error) {
    // Otherwise the ticket would keep its place in the queue, and then a seat, until it expired.
    const { channel, ticket, received } = request;
    if (channel !== undefined && ticket !== undefined && received === undefined)
      returnTicket(settings, { channel, ticket });
    throw error;
  }
}
