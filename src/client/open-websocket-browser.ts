import type { PlainSocket, SocketListeners } from './open-websocket.js';

export function openWebSocket(url: string, listeners: SocketListeners): PlainSocket {
  const socket = new WebSocket(url);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => listeners.open?.();
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
    listeners.message(typeof data === 'string' ? data : new Uint8Array(data));
  socket.onclose = ({ code, reason }) => listeners.close(code, reason);
  return {
    get bufferedAmount() {
      return socket.bufferedAmount;
    },
    // A copy, since a page's WebSocket takes no view of shared memory.
    send: (data) => socket.send(typeof data === 'string' ? data : new Uint8Array(data)),
    close: () => socket.close(),
    terminate: () => socket.close(),
  };
}
