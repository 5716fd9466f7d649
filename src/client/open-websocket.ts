// Node 20 has no WebSocket of its own. The `browser` field of package.json swaps this file for a page's.
import { WebSocket } from 'ws';

/** What the client uses of a WebSocket. */
export interface PlainSocket {
  readonly bufferedAmount: number;
  send(data: string | Uint8Array): void;
  close(): void;
  /** Closes with no wait for the peer, where the platform can. */
  terminate(): void;
}

export interface SocketListeners {
  open?(): void;
  message(data: string | Uint8Array): void;
  /** Also after a failure, and once. `cause` is as much as the platform tells. */
  close(code: number, cause: string): void;
}

export function openWebSocket(url: string, listeners: SocketListeners): PlainSocket {
  let failure = '';
  return new WebSocket(url, { perMessageDeflate: false })
    .on('open', () => listeners.open?.())
    .on('message', (data: Buffer, isBinary) => listeners.message(isBinary ? data : data.toString()))
    .on('error', ({ message }) => (failure = message))
    .on('close', (code, reason) => listeners.close(code, reason.toString() || failure));
}
