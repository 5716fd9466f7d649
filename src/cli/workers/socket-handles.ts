// Sockets travel between processes as the bare handles under them, as in Node's own cluster module. A `net.Socket` that
// is sent goes on reading in every process that it passes, and drops what it reads there.
import type { SendHandle } from 'node:child_process';
import { Socket, type SocketConstructorOpts } from 'node:net';

function callOn(handle: SendHandle, method: 'readStop' | 'close'): void {
  const call: unknown = handle && Reflect.get(handle, method);
  if (typeof call === 'function') Reflect.apply(call, handle, []);
}

const handleOf = (socket: Socket & { _handle?: SendHandle | null }): SendHandle => socket._handle ?? undefined;

/** Stops a socket's reading for good. Gives its handle, and what it has read that nobody took. */
export function detach(socket: Socket): { handle: SendHandle; unread: Buffer | undefined } {
  // Taking the buffer makes the socket read on, so that comes first.
  const unread: unknown = socket.readableLength > 0 ? socket.pause().read() : undefined;
  const handle = handleOf(socket);
  socket._read = () => undefined;
  callOn(handle, 'readStop');
  return { handle, unread: unread instanceof Buffer ? unread : undefined };
}

export function socketFrom(handle: SendHandle, unread?: Uint8Array): Socket {
  const options: SocketConstructorOpts & { handle: SendHandle } = { handle, readable: true, writable: true };
  const socket = new Socket(options).on('error', () => undefined);
  if (unread) socket.unshift(unread);
  return socket;
}

/** Closes this process's copy. The connection lasts while another process has one. */
export const closeHandle = (handle: SendHandle): void => callOn(handle, 'close');
