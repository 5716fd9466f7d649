import { playUrl, readTicketAnswer, refuse, throwIfAborted, TRY_AGAIN_LATER, WEBSOCKET_PATHS } from '../wire/index.js';
import { roomsPath, webSocketUrl, writeTicketLine } from '../wire/index.js';
import type { Directed, DirectedToUrl, Refusal, Seated, TicketLine } from '../wire/index.js';
import { CLOSED, InboundQueue, type ClientConnection, type ListSource, type Transport } from './connection.js';
import { openWebSocket } from './open-websocket.js';
import type { ClientSettings } from './options.js';
import { Refused } from './refused.js';
import { CLOSE_MS, giveUpSeat, takeTicket } from './tickets.js';

export const webSocketTransport: Transport = async (settings, attempt) => {
  const { channel, ticket, received } = attempt.request;
  if (channel !== undefined && ticket !== undefined && received !== undefined)
    return presentTicket(settings, channel, { ticket, received }, attempt.signal);
  const answer = await takeTicket<Directed | DirectedToUrl>(settings, attempt, 'websocket');
  return 'url' in answer ? presentTicket(settings, answer.channel, { ticket: answer.ticket }, attempt.signal) : answer;
};

/** The URL is made from the one that the client was given, which is right even behind a proxy that is not trusted. */
function presentTicket(
  settings: ClientSettings,
  channel: string,
  line: TicketLine,
  signal: AbortSignal,
): Promise<ClientConnection | Refusal> {
  throwIfAborted(signal);
  return new Promise((resolve, reject) => {
    const inbound = new InboundQueue();
    let isClosed = false;
    let welcome: Seated | undefined;
    let closeTimer: ReturnType<typeof setTimeout> | undefined;
    const socket = openWebSocket(playUrl(settings.url, channel), {
      open: () => socket.send(writeTicketLine(line)),
      message: (data) => (typeof data === 'string' ? onAnswer(data) : inbound.push(data)),
      close(_, cause) {
        isClosed = true;
        if (!welcome) return fail(cause || CLOSED);
        inbound.push('dropped');
        if (closeTimer === undefined) return;
        clearTimeout(closeTimer);
        giveUpSeat(settings, welcome);
      },
    });
    const abort = () => fail('it did not answer in time');
    signal.addEventListener('abort', abort);

    function fail(cause: string): void {
      signal.removeEventListener('abort', abort);
      socket.terminate();
      reject(new Error(cause));
    }

    function onAnswer(text: string): void {
      const answer = readTicketAnswer(text);
      if (!answer) return fail('it is no Realmgate');
      signal.removeEventListener('abort', abort);
      if (answer.status === 0) {
        socket.terminate();
        return resolve(answer);
      }
      welcome = { ...answer, channel, ticket: line.ticket };
      resolve({
        welcome,
        inbound,
        get backlog() {
          return socket.bufferedAmount;
        },
        write: (bytes) => socket.send(bytes),
        end,
        destroy: () => socket.terminate(),
      });
    }

    function end(): void {
      const { goodbye } = settings.protocol;
      if (isClosed) return;
      if (goodbye) socket.send(goodbye);
      closeTimer = setTimeout(() => socket.terminate(), CLOSE_MS);
      socket.close();
    }
  });
}

/** A page cannot see the server's pings, so it asks for a sign of life itself. */
export const webSocketListSource: ListSource = ({ url, timeoutSeconds }, onList, onLost, rooms) => {
  let isWaiting = true;
  let isStopped = false;
  const socket = openWebSocket(webSocketUrl(url, rooms ? roomsPath(rooms) : WEBSOCKET_PATHS.watch), {
    message(data) {
      isWaiting = false;
      if (isStopped || typeof data !== 'string' || !data.startsWith('{')) return;
      try {
        onList(JSON.parse(data));
      } catch {
        onLost('it sent a list that cannot be read');
      }
    },
    close(code, cause) {
      if (!isStopped) onLost(code === TRY_AGAIN_LATER ? new Refused(refuse('limit', cause)) : cause || CLOSED);
    },
  });
  const heartbeat = setInterval(() => {
    if (isWaiting) return onLost('it did not answer in time');
    isWaiting = true;
    socket.send('ping');
  }, timeoutSeconds * 1000);
  return () => {
    isStopped = true;
    clearInterval(heartbeat);
    socket.terminate();
  };
};
