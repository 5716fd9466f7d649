import type { Socket } from 'socket.io';
import { PacketType } from 'socket.io-parser';
import { MESSAGE_OVERHEAD } from '../admission/index.js';
import { Budget } from '../net/index.js';
import { floodLimitOf, type GatewayLimits } from './settings.js';

/** Some messages cost far more than their bytes, and a client needs few of them. Each has a penalty. */
const PENALTIES = { perSecond: 100, burst: 1000, refusedRequest: 1, handshake: 50 };
/** Together these outlast a pause of 30 s, and end a dead peer within 70 s. */
export const PINGS = { pingInterval: 25_000, pingTimeout: 45_000 };

const sizeOf = (data: unknown) =>
  MESSAGE_OVERHEAD + (typeof data === 'string' || data instanceof Uint8Array ? data.length : 0);

/** Watches the Engine.IO connection under a socket, which by itself queues output and takes input without limit. */
export class EngineMonitor {
  /** Bytes that wait for the transport. The transport holds one earlier batch at most. */
  backlog = 0;
  readonly #engine: Socket['conn'];
  readonly #penalties = new Budget(PENALTIES.perSecond, PENALTIES.burst);
  #socket?: Socket;

  constructor(engine: Socket['conn'], limits: GatewayLimits, exempt: boolean) {
    this.#engine = engine;
    engine.on('drain', () => (this.backlog = 0));
    engine.on('packetCreate', ({ data }: { data?: unknown }) => {
      // Twice a session's cap, so that a seated client is dropped there, with its reason.
      if (this.backlog > 2 * limits.send_buffer_bytes) queueMicrotask(() => this.cut());
      this.backlog += sizeOf(data);
    });
    engine.on('upgrading', () => this.penalize('handshake'));
    engine.on('data', (data: unknown) => {
      if (typeof data === 'string' && Number(data[0]) === PacketType.CONNECT.valueOf()) this.penalize('handshake');
    });
    if (exempt) return;
    const perSecond = floodLimitOf(limits);
    const budget = new Budget(perSecond, perSecond);
    engine.on(
      'packet',
      ({ data }: { data?: unknown }) => budget.spend(sizeOf(data), performance.now()) > 0 && this.cut(),
    );
  }

  /** Says whether no other socket is using the connection. */
  occupy(socket: Socket): boolean {
    if (this.#socket?.connected) return false;
    this.#socket = socket;
    return true;
  }

  penalize(what: 'refusedRequest' | 'handshake'): void {
    if (this.#penalties.spend(PENALTIES[what], performance.now()) > 0) this.cut();
  }

  /**
   * A binary event is two messages, which Engine.IO writes one after the other. This has them wait for each other and
   * leave in one system call, which is most of what a packet costs.
   */
  inOneWrite(emit: () => void): void {
    const { transport, request } = this.#engine;
    if (transport.name !== 'websocket' || !transport.writable) return emit();
    transport.writable = false;
    emit();
    transport.writable = true;
    request.socket.cork();
    transport.emit('ready');
    request.socket.uncork();
  }

  /** Not inside Engine.IO's own call, which may stand between an event and its attachment. */
  afterDrain(callback: () => void): void {
    this.#engine.once('drain', () => queueMicrotask(callback));
  }

  /** Closes with no wait for what is unsent. */
  cut(): void {
    this.#engine.close(true);
  }
}
