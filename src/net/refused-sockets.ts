import type { Socket } from 'node:net';

/** Enough for a TLS handshake and a request from far away. */
const HOLD_MS = 1500;
const MOST_SOCKETS = 512;

/** Keeps sockets that are past a limit just long enough to tell them so. Their number is capped. */
export class RefusedSockets {
  #size = 0;

  /** Says whether there was room. Either way, the socket is soon closed. */
  hold(socket: Socket): boolean {
    if (this.#size >= MOST_SOCKETS) {
      socket.destroy();
      return false;
    }
    this.#size++;
    const timer = setTimeout(() => socket.destroy(), HOLD_MS).unref();
    socket.once('close', () => {
      this.#size--;
      clearTimeout(timer);
    });
    return true;
  }
}
