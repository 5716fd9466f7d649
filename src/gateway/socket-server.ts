import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { Server, type Socket } from 'socket.io';
import { reject, type Caller, type Http } from '../http/index.js';
import { TOO_FAST, type AddressLimits } from '../net/index.js';
import { RealmgateError } from '../wire/index.js';
import { EngineMonitor, PINGS } from './engine-monitor.js';
import { EngineForAllClients } from './old-clients.js';
import { parser } from './parser.js';
import { meterBody } from './polling.js';
import { floodLimitOf, messageLimitOf } from './settings.js';
import { SocketLimits } from './socket-limits.js';
import { LobbySocket, type LobbyDeps } from './lobby-socket.js';

/** How long clients get to collect their last notice at a stop. */
const CLOSE_WAIT_MS = 500;

/** Read exactly as Engine.IO reads it, or a handshake could pass for something else. */
const parameterOf = ({ url = '' }: IncomingMessage, name: string) =>
  url.includes(`${name}=`) ? new URL(url, 'http://localhost').searchParams.getAll(name).at(-1) : undefined;

/** The process that has a request's connection, or '' for a handshake. */
const processOf = (request: IncomingMessage) => parameterOf(request, 'sid')?.split('.', 1)[0] ?? '';

/** Engine.IO greets a new WebSocket a microtask after its upgrade. This sends both with one system call. */
function joinWrites({ socket }: IncomingMessage): void {
  socket.cork();
  queueMicrotask(() => process.nextTick(() => socket.uncork()));
}

/** Socket.IO, for clients from 1.x to 4.x, behind the listener's checks and the lobby's limits. */
export class SocketServer {
  readonly #engine: EngineForAllClients;
  readonly #monitors = new Map<Socket['conn'], EngineMonitor>();
  readonly #events = new EventEmitter();
  /** It counts connections, and handshakes that are about to be. */
  readonly #socketLimits: SocketLimits;
  readonly #deps: LobbyDeps;

  constructor(http: Http, addressLimits: AddressLimits, deps: LobbyDeps, self: string) {
    const { limits } = deps;
    this.#deps = deps;
    this.#socketLimits = new SocketLimits(addressLimits, limits);
    const maxHttpBufferSize = messageLimitOf(limits);
    this.#engine = new EngineForAllClients({ ...PINGS, maxHttpBufferSize, httpCompression: false });
    // A polling client's requests may reach any worker, so its id says which one has it.
    this.#engine.generateId = () => `${self}.${randomUUID()}`;
    this.#engine.on('initial_headers', (_, request: IncomingMessage) => request.headers.upgrade && joinWrites(request));
    this.#engine.on('connection', (engine: Socket['conn']) => this.#track(engine, http.callerOf(engine.request)));

    const io = new Server({ parser, serveClient: false, connectTimeout: limits.handshake_seconds * 1000 });
    // Socket.IO's rooms are not used, and it would make one for each socket.
    io.sockets.adapter.addAll = () => undefined;
    io.bind(this.#engine).on('connection', (socket) => {
      const monitor = this.#monitors.get(socket.conn);
      // A 4.x client can ask to connect many times at once, and each would be another socket on the same connection.
      if (monitor?.occupy(socket)) new LobbySocket(socket, monitor, http.callerOf(socket.request), deps);
      else socket.conn.close(true);
    });

    const bodies = addressLimits.rate('bytes_per_second', floodLimitOf(limits), floodLimitOf(limits));
    http.mount('/socket.io/', {
      request: (request, response, caller) => {
        if (!this.#allows(request, response, caller)) return;
        if (!http.forward(processOf(request), request, response)) this.#engine.handleRequest(request, response);
        const budget = request.method === 'POST' && bodies.budgetOf(caller);
        if (budget) meterBody(request, budget, () => bodies.report(caller));
      },
      upgrade: (request, socket, head, caller) => {
        const process = processOf(request);
        // A new client may name its channel, to be served where that runs and need no bridge.
        const channel = process ? undefined : deps.router.directory.channel(parameterOf(request, 'channel') ?? '');
        if (http.giveUpgrade(channel?.owner ?? process, request, head) || http.forward(process, request, socket))
          return;
        if (this.#allows(request, socket, caller)) this.#engine.handleUpgrade(request, socket, head);
      },
    });
  }

  get connections(): number {
    return this.#monitors.size;
  }

  /** Closes the transports and not the sockets, so that stock clients come back by themselves after a restart. */
  async stop(): Promise<void> {
    this.#socketLimits.isStopping = true;
    for (const engine of this.#monitors.keys()) engine.close();
    if (this.#monitors.size > 0)
      await once(this.#events, 'empty', { signal: AbortSignal.timeout(CLOSE_WAIT_MS) }).catch(() => undefined);
    this.#engine.close();
  }

  /** Refuses a handshake that is over a limit. The requests of a known connection are metered by its monitor. */
  #allows(request: IncomingMessage, answer: ServerResponse | Duplex, caller: Caller): boolean {
    if (parameterOf(request, 'sid')) return true;
    const error =
      this.#socketLimits.errorFor(caller) ??
      (this.#deps.allow(caller) ? undefined : new RealmgateError('limit', TOO_FAST.message));
    if (error) reject(answer, error);
    else {
      // Engine.IO announces it a microtask later, and one segment can hold many handshakes.
      this.#socketLimits.add(caller, 1);
      queueMicrotask(() => this.#socketLimits.add(caller, -1));
    }
    return !error;
  }

  #track(engine: Socket['conn'], caller: Caller): void {
    this.#monitors.set(engine, new EngineMonitor(engine, this.#deps.limits, caller.exempt));
    this.#socketLimits.add(caller, 1);
    engine.on('close', () => {
      this.#monitors.delete(engine);
      this.#socketLimits.add(caller, -1);
      if (this.#monitors.size === 0) this.#events.emit('empty');
    });
  }
}
