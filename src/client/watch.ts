import { refuse, type ServerList } from '../wire/index.js';
import { backoff } from './backoff.js';
import { callSafely } from './handlers.js';
import type { ClientSettings } from './options.js';
import { Refused, unreachable } from './refused.js';
import { causeOf, destroySocket, openSocket } from './socket-io-transport.js';

/** Follows the server list on a socket of its own, and keeps coming back until the returned function is called. */
export function watchList(
  settings: ClientSettings,
  onList: (list: ServerList) => unknown,
  onLost?: (cause: Refused) => unknown,
): () => void {
  let failures = 0;
  let stop: () => void;

  function connect(): void {
    const socket = openSocket(settings);
    function retry(cause: unknown): void {
      destroySocket(socket);
      const timer = setTimeout(connect, backoff(++failures));
      stop = () => clearTimeout(timer);
      if (onLost) callSafely(onLost, [cause instanceof Refused ? cause : unreachable(settings.url, cause)]);
    }
    stop = () => destroySocket(socket);
    socket.on('connect_error', (error) => retry(causeOf(error))).on('disconnect', retry);
    socket.on('server_error', ({ code, message }) =>
      retry(code === 429 ? new Refused(refuse('limit', message)) : message),
    );
    socket.on('get_active_servers', (list) => {
      failures = 0;
      callSafely(onList, [list]);
    });
    socket.emit('watch_servers');
  }

  connect();
  return () => stop();
}
