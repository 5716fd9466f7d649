import type { RoomQuery } from '../../wire/index.js';
import type { RoomWatchers } from '../room-watchers.js';
import type { Watchers } from '../watchers.js';
import type { GuardedSocket } from './guarded-socket.js';

/** A page cannot send a ping, so any message gets `pong`. */
function answerPings(socket: GuardedSocket): void {
  socket.ws.on('message', () => {
    socket.countPing();
    if (socket.ws.bufferedAmount === 0) socket.ws.send('pong');
  });
}

/** Sends the server list as text, now and after each change. */
export function watchList(socket: GuardedSocket, watchers: Watchers, listText: () => string): void {
  const { ws } = socket;
  const watcher = {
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
  answerPings(socket);
  watchers.add(watcher);
  watcher.pushList();
}

/** The same for a list of rooms. */
export function watchRooms(socket: GuardedSocket, watchers: RoomWatchers, query: RoomQuery): void {
  const { ws } = socket;
  const watcher = {
    get backlog() {
      return ws.bufferedAmount;
    },
    pushRooms: (text: string) => ws.send(text),
  };
  ws.on('close', () => watchers.delete(watcher));
  answerPings(socket);
  void watchers.add(watcher, query);
}
