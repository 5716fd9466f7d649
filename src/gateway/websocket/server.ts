import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { UNAVAILABLE } from '../../admission/index.js';
import { reject, type Caller, type Http } from '../../http/index.js';
import { TOO_FAST, type AddressLimits, type RateLimit } from '../../net/index.js';
import { withTimeout, type ThrottledLog } from '../../plugins/index.js';
import { NO_TICKET_LINE, RealmgateError, ROOMS_PATH, TRY_AGAIN_LATER, WEBSOCKET_PATHS } from '../../wire/index.js';
import { writeTicketAnswer, type Refusal } from '../../wire/index.js';
import type { LobbyDeps } from '../lobby-socket.js';
import { roomQueryIn } from '../requests.js';
import { messageLimitOf } from '../settings.js';
import { SocketLimits } from '../socket-limits.js';
import { WebSocketConnection } from './connection.js';
import { GuardedSocket } from './guarded-socket.js';
import { watchList, watchRooms } from './list-watcher.js';

/** How long clients get to collect their last notice at a stop. */
const CLOSE_WAIT_MS = 700;
const GOING_AWAY = 1001;
/** A watcher sends nothing but its pings. */
const WATCHER_MESSAGE_BYTES = 128;

/** The gateway's plain WebSockets: one path to play in a channel, and others to watch the lists of servers and rooms. */
export class PlainWebSockets {
  readonly #sockets = new Set<GuardedSocket>();
  readonly #socketLimits: SocketLimits;
  /** Counted apart from lobby requests, as new connections to game ports are. */
  readonly #connectionRate: RateLimit;
  readonly #deps: LobbyDeps;

  constructor(http: Http, addressLimits: AddressLimits, deps: LobbyDeps, warn: ThrottledLog) {
    const { limits, router, watchers } = deps;
    this.#deps = deps;
    this.#socketLimits = new SocketLimits(addressLimits, limits);
    this.#connectionRate = addressLimits.requestRate();
    const serverFor = (maxPayload: number) =>
      new WebSocketServer({ noServer: true, clientTracking: false, perMessageDeflate: false, maxPayload });
    const [playing, watching] = [serverFor(messageLimitOf(limits)), serverFor(WATCHER_MESSAGE_BYTES)];

    http.mount(`/${WEBSOCKET_PATHS.play}`, {
      upgrade: (request, raw, head, caller) => {
        const channel = new URL(request.url ?? '', 'http://localhost').searchParams.get('channel');
        if (!channel) return reject(raw, new RealmgateError('invalid', 'Open the url that came with the ticket.'));
        const owner = router.directory.channel(channel)?.owner;
        if (owner && http.giveUpgrade(owner, request, head)) return;
        this.#accept(playing, request, raw, head, caller, (socket) => {
          this.#play(socket, channel, caller, http.gatewayUrlOf(request)).catch((err: unknown) => {
            warn({ err, channel }, 'A protocol or a wrapper failed while seating a client');
            socket.ws.terminate();
          });
        });
      },
    });
    http.mount(`/${WEBSOCKET_PATHS.watch}`, {
      upgrade: (request, raw, head, caller) =>
        this.#accept(watching, request, raw, head, caller, (socket) => {
          if (deps.allow(caller)) watchList(socket, watchers, () => router.directory.listText(caller.name));
          else socket.close(TRY_AGAIN_LATER, TOO_FAST.message);
        }),
    });
    http.mount(`/${ROOMS_PATH}`, {
      upgrade: (request, raw, head, caller) => {
        const query = roomQueryIn(request.url);
        if ('status' in query) return reject(raw, new RealmgateError('invalid', query.message));
        this.#accept(watching, request, raw, head, caller, (socket) => {
          if (deps.allow(caller)) watchRooms(socket, deps.roomWatchers, query);
          else socket.close(TRY_AGAIN_LATER, TOO_FAST.message);
        });
      },
    });
  }

  get connections(): number {
    return this.#sockets.size;
  }

  /** Clients whose channels are in other processes take this for a drop, and resume through another gateway. */
  async stop(): Promise<void> {
    this.#socketLimits.isStopping = true;
    const closed = Array.from(this.#sockets, (socket) => {
      socket.close(GOING_AWAY, 'Realmgate is stopping.');
      return new Promise((resolve) => socket.ws.once('close', resolve));
    });
    await withTimeout(CLOSE_WAIT_MS, Promise.all(closed));
    for (const { ws } of this.#sockets) ws.terminate();
  }

  #accept(
    server: WebSocketServer,
    request: IncomingMessage,
    raw: Duplex,
    head: Buffer,
    caller: Caller,
    serve: (socket: GuardedSocket) => void,
  ): void {
    const error = this.#socketLimits.errorFor(caller);
    if (error) return reject(raw, error);
    server.handleUpgrade(request, raw, head, (ws) => {
      const socket = new GuardedSocket(ws, request.socket, this.#deps.limits);
      this.#sockets.add(socket);
      this.#socketLimits.add(caller, 1);
      ws.on('close', () => {
        this.#sockets.delete(socket);
        this.#socketLimits.add(caller, -1);
      });
      serve(socket);
    });
  }

  async #play(socket: GuardedSocket, channel: string, caller: Caller, gatewayUrl: string): Promise<void> {
    const refusal = await this.#attach(socket, channel, caller, gatewayUrl);
    if (!refusal) return;
    if (socket.isOpen) {
      this.#deps.router.admission.countRefusal(refusal);
      socket.ws.send(writeTicketAnswer(refusal));
    }
    socket.close();
  }

  /** Gives a refusal, or else the connection has been opened. */
  async #attach(socket: GuardedSocket, id: string, caller: Caller, gatewayUrl: string): Promise<Refusal | undefined> {
    const { admission, directory } = this.#deps.router;
    const refusal = this.#connectionRate.take(caller) ? admission.checkAddress(caller.address) : TOO_FAST;
    if (refusal) return refusal;

    const connection = new WebSocketConnection(socket, gatewayUrl);
    const timer = setTimeout(() => socket.ws.terminate(), this.#deps.limits.handshake_seconds * 1000).unref();
    const line = await connection.readTicket();
    clearTimeout(timer);
    if (!line) return NO_TICKET_LINE;

    const channel = directory.channel(id);
    return channel ? admission.attach(channel, line.ticket, connection, line.received) : UNAVAILABLE;
  }
}
