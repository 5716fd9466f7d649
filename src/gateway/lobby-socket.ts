import type { Socket } from 'socket.io';
import { heldLimitOf } from '../admission/index.js';
import type { Caller, Http } from '../http/index.js';
import { TOO_FAST } from '../net/index.js';
import { parseRoomQuery } from '../rooms/index.js';
import { CONNECTION_REFUSED, malformed, messageOf, refuse } from '../wire/index.js';
import type { JoinRequest, Notice, Refusal, Seated } from '../wire/index.js';
import type { EngineMonitor } from './engine-monitor.js';
import { directionsTo, positionOf, STOPPING, type JoinRouter, type Reservation } from './join-router.js';
import { Encoded } from './parser.js';
import { parseJoinRequest, readRequest } from './requests.js';
import type { RoomWatcher, RoomWatchers } from './room-watchers.js';
import type { GatewayLimits } from './settings.js';
import { SocketConnection, type SessionSocket } from './socket-connection.js';
import type { Watcher, Watchers } from './watchers.js';

export interface LobbyDeps extends Pick<Http, 'allow' | 'gatewayUrlOf'> {
  limits: GatewayLimits;
  router: JoinRouter;
  watchers: Watchers;
  roomWatchers: RoomWatchers;
  /** Plugins' events. */
  handlers: Map<string, PluginEventHandler>;
}

type Answer = (answer: unknown) => void;
/** It answers once, and never throws. */
export type PluginEventHandler = (request: unknown, caller: Caller, answer: Answer) => void;

export const EVENTS = ['packet', 'get_active_servers', 'watch_servers', 'authenticate_client', 'leave_channel'];
/** A plugin may have events of these names, and then it answers them. */
const ROOM_EVENTS = ['get_rooms', 'watch_rooms'];

const SUPERSEDED = refuse('request', 'A later request on this socket took its place.');

const isAnswer = (value: unknown): value is Answer => typeof value === 'function';

/** One Socket.IO client. This answers its events, takes it through a join, and then carries its session. */
export class LobbySocket implements Watcher, RoomWatcher, SessionSocket {
  readonly #socket: Socket;
  readonly #monitor: EngineMonitor;
  readonly #caller: Caller;
  readonly #deps: LobbyDeps;
  /** Set once it has had a seat. */
  #connection?: SocketConnection;
  /** The one ticket or place in a queue that this socket holds. */
  #reservation?: Reservation;
  /** Rises with each request to join or leave. Only the latest may take a seat. */
  #attempt = 0;
  /** A new login may replace this socket's own old session. It hears of that only if the new join then fails. */
  #deferredNotices?: Notice[];

  constructor(socket: Socket, monitor: EngineMonitor, caller: Caller, deps: LobbyDeps) {
    this.#socket = socket;
    this.#monitor = monitor;
    this.#caller = caller;
    this.#deps = deps;
    socket.onAny((event: unknown, ...args: unknown[]) => {
      const [first] = args;
      if (event !== 'packet') this.#onRequest(String(event), isAnswer(first) ? undefined : first, args.find(isAnswer));
      else if (first instanceof Uint8Array) this.#connection?.receive(first);
    });
    // A ticket and a place in a queue outlive the socket.
    socket.on('disconnect', () => {
      deps.watchers.delete(this);
      deps.roomWatchers.delete(this);
      this.#connection?.end('dropped');
      const place = this.#reservation && positionOf(this.#reservation);
      if (place) deps.router.pause(place.channel, place.ticket);
    });
  }

  #onRequest(event: string, sent: unknown, ack: Answer | undefined): void {
    const answer: Answer = ack ?? ((value) => this.#socket.emit(event, value));
    if (!this.#deps.allow(this.#caller)) {
      this.#monitor.penalize('refusedRequest');
      if (event === 'authenticate_client') return this.#refuse(TOO_FAST, answer);
      this.#socket.emit('server_error', { message: TOO_FAST.message, code: 429 });
      return ack?.(TOO_FAST);
    }
    if (event === 'get_active_servers') return answer(this.#list());
    if (event === 'watch_servers') {
      this.#deps.watchers.add(this);
      this.pushList();
      return ack?.(this.#list());
    }
    if (event === 'leave_channel') {
      this.#newAttempt();
      this.#connection?.end('left');
      return answer({ status: 1 });
    }
    const handler = this.#deps.handlers.get(event);
    const isAboutRooms = ROOM_EVENTS.includes(event);
    if (!handler && !isAboutRooms && event !== 'authenticate_client')
      return ack?.(refuse('request', 'There is no such event.'));
    let request: unknown;
    try {
      request = readRequest(sent, handler === undefined);
    } catch (error) {
      return this.#refuse(malformed(messageOf(error)), answer);
    }
    if (!handler && isAboutRooms) return void this.#onRoomQuery(event, request, answer, ack);
    if (!handler) return void this.#onJoinRequest(request, answer);
    handler(request, this.#caller, (value) => (value === undefined ? ack?.(null) : answer(value)));
  }

  async #onRoomQuery(event: string, sent: unknown, answer: Answer, ack: Answer | undefined): Promise<void> {
    const query = parseRoomQuery(sent);
    if ('status' in query) return this.#refuse(query, answer);
    if (event === 'get_rooms') return answer(new Encoded(await this.#deps.router.rooms.listText(query)));
    const text = await this.#deps.roomWatchers.add(this, query);
    ack?.(new Encoded(text));
  }

  async #onJoinRequest(sent: unknown, answer: Answer): Promise<void> {
    const parsed = parseJoinRequest(sent);
    const refusal = 'request' in parsed ? await this.#join(parsed.request, answer) : parsed;
    if (refusal === STOPPING && this.#connection?.closed !== false) this.cut();
    else if (refusal) this.#refuse(refusal, answer);
  }

  /** Reserves a seat, waits in the queue if need be, and attaches. It gives a refusal, or else it has answered. */
  async #join(request: JoinRequest, answer: Answer): Promise<Refusal | undefined> {
    const { router } = this.#deps;
    const isLatest = this.#newAttempt(request.ticket);
    let result = await router.reserve(request, this.#caller);

    let lastSent = '';
    for (let place; result.status && (place = positionOf(result)) && isLatest() && this.isConnected;) {
      this.#reservation = result;
      const summary = `${place.position} ${place.size} ${place.wait ?? ''}`;
      if (summary !== lastSent) this.#socket.emit('queue_position', place);
      lastSent = summary;
      result = await router.wait(result.channel, place.ticket, this.#caller);
    }
    const isUnknownToClient = !lastSent && request.ticket === undefined;
    if (!isLatest() || !this.isConnected) {
      if (result.status && isUnknownToClient) router.release(result);
      return SUPERSEDED;
    }
    if (result.status === 0) return result;

    const { channel, ticket } = result;
    const gatewayUrl = () => this.#deps.gatewayUrlOf(this.#socket.request);
    const playsElsewhere = ticket === undefined || request.via !== undefined;
    this.#reservation = playsElsewhere ? result : undefined;
    if (playsElsewhere) return void answer(directionsTo(result, request, this.#caller, gatewayUrl));

    const room = channel.kind === undefined ? undefined : { channel: channel.id, code: result.code };
    const welcome = (seated: Seated) => answer({ ...seated, ...room });
    const connection = new SocketConnection(this, isLatest, welcome, request.split_packets === true);
    this.#deferredNotices ??= [];
    const refusal = await router.admission.attach(channel, ticket, connection, request.received);
    if (!refusal) return undefined;
    // Another process may have seated it meanwhile, and would hold the seat for a client that cannot come back for it.
    if (isUnknownToClient) router.release(result, true);
    this.#sendDeferredNotices();
    return isLatest() ? refusal : SUPERSEDED;
  }

  /** Gives up what earlier requests reserved, unless it is this ticket. Gives a test for being the latest request. */
  #newAttempt(keptTicket?: string): () => boolean {
    const attempt = ++this.#attempt;
    if (this.#reservation && this.#reservation.ticket !== keptTicket) this.#deps.router.release(this.#reservation);
    this.#reservation = undefined;
    return () => attempt === this.#attempt;
  }

  #refuse(refusal: Refusal, answer: Answer): void {
    if (!this.isConnected) return;
    this.#deps.router.admission.countRefusal(refusal);
    if (refusal.reason === 'unavailable') this.#socket.emit('server_error', CONNECTION_REFUSED);
    answer(refusal);
  }

  #sendDeferredNotices(): void {
    const notices = this.#deferredNotices ?? [];
    this.#deferredNotices = undefined;
    for (const notice of notices) this.notify(notice);
  }

  #list(): Encoded {
    return new Encoded(this.#deps.router.directory.listText(this.#caller.name));
  }

  pushList(): number {
    const list = this.#list();
    this.#socket.emit('get_active_servers', list);
    return Buffer.byteLength(list.json);
  }

  pushRooms(text: string): void {
    this.#socket.emit('get_rooms', new Encoded(text));
  }

  get backlog(): number {
    return this.#monitor.backlog;
  }

  get isConnected(): boolean {
    return this.#socket.connected;
  }

  get heldLimit(): number {
    return heldLimitOf(this.#deps.limits);
  }

  adopt(connection: SocketConnection): void {
    this.#deferredNotices = undefined;
    this.#connection?.end('left');
    this.#connection = connection;
  }

  send(bytes: Uint8Array): void {
    const packet = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#monitor.inOneWrite(() => this.#socket.emit('packet', packet));
  }

  afterDrain(callback: () => void): void {
    this.#monitor.afterDrain(callback);
  }

  notify(notice: Notice): void {
    const isReplaced = notice.type === 'closed' && notice.reason === 'replaced';
    if (this.#deferredNotices && isReplaced) this.#deferredNotices.push(notice);
    else this.#socket.emit('notice', notice);
  }

  cut(): void {
    this.#monitor.cut();
  }
}
