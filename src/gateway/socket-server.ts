import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Server as Engine } from 'engine.io';
import { Server, type Socket } from 'socket.io';
import { reject, type Caller, type Http } from '../http/index.js';
import { Quota } from '../net/index.js';
import { RealmgateError } from '../wire/index.js';
import { Line } from './line.js';
import { parser } from './parser.js';
import { Visitor, type Hall } from './visitor.js';

/** How long clients get to collect their last notice at a stop. */
const FAREWELL_MS = 500;
/** Together these outlast a pause of 30 s, and end a dead peer within 70 s. */
const PINGS = { pingInterval: 25_000, pingTimeout: 45_000 };

/** Socket.IO, for clients from 1.x to 4.x, behind the listener's checks and the lobby's limits. */
export class SocketServer {
  readonly #engine: Engine;
  readonly #lines = new Map<Socket['conn'], Line>();
  readonly #events = new EventEmitter();
  readonly #perAddress: Quota;
  readonly #hall: Hall;
  #isStopping = false;

  constructor(http: Http, hall: Hall) {
    const { limits } = hall;
    this.#hall = hall;
    this.#perAddress = new Quota(limits.connections_per_address);
    // Polling carries binary as base64, and several messages in one request.
    const maxHttpBufferSize = Math.max(1e6, 2 * limits.frame_bytes);
    this.#engine = new Engine({ ...PINGS, allowEIO3: true, maxHttpBufferSize, httpCompression: false });
    this.#engine.on('connection', (engine: Socket['conn']) => this.#track(engine, http.callerOf(engine.request)));

    const io = new Server({ parser, serveClient: false, connectTimeout: limits.handshake_seconds * 1000 });
    io.bind(this.#engine).on('connection', (socket) => {
      const line = this.#lines.get(socket.conn);
      // A 4.x client can ask to connect many times at once, and each would be another socket on the same line.
      if (line?.occupy(socket)) new Visitor(socket, line, http.callerOf(socket.request), hall);
      else socket.conn.close(true);
    });

    http.mount('/socket.io/', {
      request: (request, response, caller) => {
        const error = this.#objection(request, caller);
        if (error) reject(response, error);
        else this.#engine.handleRequest(request, response);
      },
      upgrade: (request, socket, head, caller) => {
        const error = this.#objection(request, caller);
        if (error) reject(socket, error);
        else this.#engine.handleUpgrade(request, socket, head);
      },
    });
  }

  get connections(): number {
    return this.#lines.size;
  }

  /** Closes the transports and not the sockets, so that stock clients come back by themselves after a restart. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const engine of this.#lines.keys()) engine.close();
    if (this.#lines.size > 0)
      await once(this.#events, 'empty', { signal: AbortSignal.timeout(FAREWELL_MS) }).catch(() => undefined);
    this.#engine.close();
  }

  /** Why a request may not open a new connection. Those of a known one are metered by its line. */
  #objection({ url = '' }: IncomingMessage, caller: Caller): RealmgateError | undefined {
    if (url.includes('sid=') && new URLSearchParams(url.slice(url.indexOf('?'))).getAll('sid').at(-1)) return undefined;
    if (this.#isStopping) return new RealmgateError('unavailable', 'Realmgate is stopping.');
    if (this.#lines.size >= this.#hall.limits.lobby_sockets)
      return new RealmgateError('unavailable', 'This gateway is full. Try again shortly.');
    if (this.#perAddress.allows(caller) && this.#hall.allow(caller)) return undefined;
    return new RealmgateError('limit', 'Too many connections from your address. Try again shortly.');
  }

  #track(engine: Socket['conn'], caller: Caller): void {
    this.#lines.set(engine, new Line(engine, this.#hall.limits, caller.exempt));
    this.#perAddress.add(caller, 1);
    engine.on('close', () => {
      this.#lines.delete(engine);
      this.#perAddress.add(caller, -1);
      if (this.#lines.size === 0) this.#events.emit('empty');
    });
  }
}
