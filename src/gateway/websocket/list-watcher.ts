import type { Watcher, Watchers } from '../watchers.js';
import type { GuardedSocket } from './guarded-socket.js';

/** Sends the server list as text, now and after each change. A page cannot send a ping, so any message gets `pong`. */
export function watchList(socket: GuardedSocket, watchers: Watchers, listText: () => string): void {
  const { ws } = socket;
  const watcher: Watcher = {
    get backlog() {
      return ws.bufferedAmount;
    },
    pushList() {
      const text = listText();
      ws.send(text);
      return text.length;
    },
  };
  ws.on('close', () => watchers.delete(watcher));
  ws.on('message', () => {
    socket.countPing();
    if (watcher.backlog === 0) ws.send('pong');
  });
  watchers.add(watcher);
  watcher.pushList();
}
