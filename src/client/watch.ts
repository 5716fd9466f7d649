import type { RoomList, RoomQuery, ServerList } from '../wire/index.js';
import { backoff } from './backoff.js';
import { callSafely } from './handlers.js';
import type { ClientSettings } from './options.js';
import { Refused, unreachable } from './refused.js';
import { socketIoListSource } from './socket-io-transport.js';
import { webSocketListSource } from './websocket-transport.js';

/** Follows the server list, or a list of rooms, on a socket of its own, and keeps coming back until the returned function is called. */
export function watchList(
  settings: ClientSettings,
  onList: ((list: ServerList) => unknown) | ((list: RoomList) => unknown),
  onLost?: (cause: Refused) => unknown,
  rooms?: RoomQuery,
): () => void {
  const source = settings.transport === 'websocket' ? webSocketListSource : socketIoListSource;
  let failures = 0;
  let stop: () => void;

  function connect(): void {
    stop = source(settings, show, retry, rooms);
  }
  function show(list: unknown): void {
    failures = 0;
    callSafely(onList, [list]);
  }
  function retry(cause: unknown): void {
    stop();
    const timer = setTimeout(connect, backoff(++failures));
    stop = () => clearTimeout(timer);
    if (onLost) callSafely(onLost, [cause instanceof Refused ? cause : unreachable(settings.url, cause)]);
  }

  connect();
  return () => stop();
}
