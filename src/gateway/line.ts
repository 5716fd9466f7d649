import type { Socket } from 'socket.io';
import { MESSAGE_OVERHEAD } from '../admission/index.js';
import { Budget } from '../net/index.js';
import type { GatewayLimits } from './settings.js';

/** A socket may send this many times what a session may before it is cut off, whatever it sends. */
const FLOOD_FACTOR = 8;

const sizeOf = (data: unknown) =>
  MESSAGE_OVERHEAD + (typeof data === 'string' || data instanceof Uint8Array ? data.length : 0);

/** Watches the Engine.IO connection under a socket, which by itself queues output and takes input without limit. */
export class Line {
  /** Bytes that wait for the transport. The transport holds one earlier batch at most. */
  backlog = 0;
  readonly #engine: Socket['conn'];
  #socket?: Socket;

  constructor(engine: Socket['conn'], limits: GatewayLimits, exempt: boolean) {
    this.#engine = engine;
    engine.on('drain', () => (this.backlog = 0));
    engine.on('packetCreate', ({ data }: { data?: unknown }) => {
      // Twice a session's cap, so that a seated client is dropped there, with its reason.
      if (this.backlog > 2 * limits.send_buffer_bytes) queueMicrotask(() => this.cut());
      this.backlog += sizeOf(data);
    });
    if (exempt) return;
    const perSecond = FLOOD_FACTOR * Math.max(limits.bytes_per_second, limits.frame_bytes);
    const budget = new Budget(perSecond, perSecond);
    engine.on(
      'packet',
      ({ data }: { data?: unknown }) => budget.spend(sizeOf(data), performance.now()) > 0 && this.cut(),
    );
  }

  /** Says whether the line was free for this socket. */
  occupy(socket: Socket): boolean {
    if (this.#socket?.connected) return false;
    this.#socket = socket;
    return true;
  }

  /** Closes with no wait for what is unsent. */
  cut(): void {
    this.#engine.close(true);
  }
}
