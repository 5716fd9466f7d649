import type { io as openIo, Socket } from 'socket.io-client';
import { refuse, throwIfAborted, type ClientEvents, type ServerEvents } from '../wire/index.js';
import { CLOSED, InboundQueue, type ClientConnection, type ListSource, type Transport } from './connection.js';
import type { ClientSettings } from './options.js';
import { Refused } from './refused.js';

type LobbySocket = Socket<ServerEvents, ClientEvents & { leave_channel: () => void }>;

/** Loaded at first use, so that a page which uses another transport never downloads it. */
const loadSocketIo = () => import('socket.io-client');

/**
 * WebSocket goes first, since polling needs a load balancer that keeps a client on one gateway. Retrying is left to
 * the caller: Socket.IO's own back-off loses its jitter once it reaches its longest delay.
 */
const openSocket = (io: typeof openIo, { url, timeoutSeconds }: ClientSettings, channel?: string): LobbySocket =>
  io(url.origin, {
    path: `${url.pathname}socket.io/`,
    transports: ['websocket', 'polling'],
    tryAllTransports: true,
    // With workers, this takes the socket to the one that runs the channel.
    ...(channel !== undefined && { query: { channel } }),
    forceNew: true,
    reconnection: false,
    timeout: timeoutSeconds * 1000,
  });

/** A dead peer never answers a polite close, and in Node the socket would wait half a minute for it. */
function destroySocket(socket: LobbySocket): void {
  const { transport } = socket.io.engine;
  const webSocket: unknown = Reflect.get(transport, 'ws');
  socket.off().disconnect();
  if (webSocket instanceof Object && 'terminate' in webSocket && webSocket.terminate instanceof Function)
    Reflect.apply(webSocket.terminate, webSocket, []);
}

/** Socket.IO says "xhr poll error", and keeps the cause, if it knows one, in the request that failed. */
function causeOf(error: Error & { context?: { statusText?: unknown; responseText?: unknown } }): Error {
  const { statusText, responseText } = error.context ?? {};
  if (statusText instanceof Error) return statusText;
  if (typeof responseText === 'string' && responseText) return new Error(responseText.slice(0, 300));
  return 'type' in error && error.type === 'TransportError' ? new Error(CLOSED) : error;
}

export const socketIoTransport: Transport = async (settings, attempt) => {
  const { request, signal } = attempt;
  const { io } = await loadSocketIo();
  throwIfAborted(signal);
  return new Promise((resolve, reject) => {
    const socket = openSocket(io, settings, request.channel);
    const inbound = new InboundQueue();
    const end = () => void socket.off().emit('leave_channel').disconnect();
    const destroy = () => destroySocket(socket);
    const write = (bytes: Uint8Array) => void socket.emit('packet', bytes);

    function fail(error: Error): void {
      signal.removeEventListener('abort', abort);
      destroy();
      reject(error);
    }
    function abort(): void {
      // After a timeout, the next attempt takes up the same place.
      if (attempt.hasExpired()) destroy();
      else end();
      reject(new Error('it did not answer in time'));
    }
    signal.addEventListener('abort', abort);

    socket.on('connect_error', (error) => fail(causeOf(error))).on('disconnect', () => fail(new Error(CLOSED)));
    socket.on('queue_position', (place) => attempt.onQueue(place, false));
    socket.emit('authenticate_client', { ...request, split_packets: true }, (answer) => {
      signal.removeEventListener('abort', abort);
      if (!('session' in answer)) {
        socket.off().disconnect();
        return resolve(answer);
      }
      socket.off().on('notice', inbound.push);
      socket.on('packet', (data) => inbound.push(data instanceof Uint8Array ? data : new Uint8Array(data)));
      socket.on('disconnect', () => inbound.push('dropped'));
      resolve({ welcome: answer, inbound, backlog: 0, write, end, destroy } satisfies ClientConnection);
    });
  });
};

export const socketIoListSource: ListSource = (settings, onList, onLost, rooms) => {
  let socket: LobbySocket | undefined;
  let isStopped = false;
  loadSocketIo().then(
    ({ io }) => {
      if (isStopped) return;
      socket = openSocket(io, settings);
      socket.on('connect_error', (error) => onLost(causeOf(error))).on('disconnect', () => onLost(CLOSED));
      socket.on('server_error', ({ code, message }) =>
        onLost(code === 429 ? new Refused(refuse('limit', message)) : message),
      );
      if (!rooms) return void socket.on('get_active_servers', onList).emit('watch_servers');
      socket
        .on('get_rooms', onList)
        .emit('watch_rooms', rooms, (first) => 'status' in first && onLost(new Refused(first)));
    },
    (error: unknown) => isStopped || onLost(error),
  );
  return () => {
    isStopped = true;
    if (socket) destroySocket(socket);
  };
};
