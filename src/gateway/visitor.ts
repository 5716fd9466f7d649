import type { Socket } from 'socket.io';
import { heldLimitOf } from '../admission/index.js';
import type { Caller } from '../http/index.js';
import { CONNECTION_REFUSED, messageOf, refuse } from '../wire/index.js';
import type { JoinAnswer, JoinRequest, Notice, Refusal } from '../wire/index.js';
import { directionsTo, positionOf, type Joining, type Offer } from './joining.js';
import type { Line } from './line.js';
import { Encoded } from './parser.js';
import { malformed, parseJoinRequest, readRequest } from './requests.js';
import type { GatewayLimits } from './settings.js';
import { SocketConnection, type Carrier } from './socket-connection.js';
import type { Watcher, Watchers } from './watchers.js';

/** What all visitors share. */
export interface Hall {
  limits: GatewayLimits;
  joining: Joining;
  watchers: Watchers;
  /** Plugins' events. */
  handlers: Map<string, Responder>;
  allow(caller: Caller): boolean;
}

type Answer = (answer: unknown) => void;
/** A plugin's handler of an event. It answers once, and never throws. */
export type Responder = (request: unknown, caller: Caller, answer: Answer) => void;

export const EVENTS = ['packet', 'get_active_servers', 'watch_servers', 'authenticate_client', 'leave_channel'];
const TOO_FAST = refuse('limit', 'Too many requests from your address. Try again shortly.');
const SUPERSEDED = refuse('request', 'A later request on this socket took its place.');

const isAnswer = (value: unknown): value is Answer => typeof value === 'function';

/** One Socket.IO socket: in the lobby, and in one channel at most. */
export class Visitor implements Carrier, Watcher {
  readonly #socket: Socket;
  readonly #line: Line;
  readonly #caller: Caller;
  readonly #hall: Hall;
  #seat?: SocketConnection;
  /** The one ticket or place in a queue that this socket holds. */
  #reservation?: Offer;
  /** Rises with each request to join or leave. Only the latest may take a seat. */
  #attempt = 0;
  /** While the socket takes a new seat: the news that its old one was replaced, most likely by that very login. */
  #heldBack?: Notice[];

  constructor(socket: Socket, line: Line, caller: Caller, hall: Hall) {
    this.#socket = socket;
    this.#line = line;
    this.#caller = caller;
    this.#hall = hall;
    socket.onAny((event: unknown, ...args: unknown[]) => {
      const [first] = args;
      if (event !== 'packet') this.#request(String(event), isAnswer(first) ? undefined : first, args.find(isAnswer));
      else if (first instanceof Uint8Array) this.#seat?.receive(first);
    });
    // A ticket and a place in a queue outlive the socket.
    socket.on('disconnect', () => {
      hall.watchers.delete(this);
      this.#seat?.end('dropped');
    });
  }

  get backlog(): number {
    return this.#line.backlog;
  }

  get isConnected(): boolean {
    return this.#socket.connected;
  }

  get heldLimit(): number {
    return heldLimitOf(this.#hall.limits);
  }

  adopt(connection: SocketConnection): void {
    this.#heldBack = undefined;
    this.#seat?.end('left');
    this.#seat = connection;
  }

  send(bytes: Uint8Array): void {
    this.#socket.emit(
      'packet',
      Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    );
  }

  notify(notice: Notice): void {
    if (this.#heldBack && notice.type === 'closed' && notice.reason === 'replaced') this.#heldBack.push(notice);
    else this.#socket.emit('notice', notice);
  }

  cut(): void {
    this.#line.cut();
  }

  pushList(): number {
    const list = this.#list();
    this.#socket.emit('get_active_servers', list);
    return list.json.length;
  }

  #list(): Encoded {
    return new Encoded(this.#hall.joining.directory.listText(this.#caller.name));
  }

  #request(event: string, sent: unknown, ack: Answer | undefined): void {
    const answer: Answer = ack ?? ((value) => this.#socket.emit(event, value));
    if (!this.#hall.allow(this.#caller)) {
      this.#line.strike('refusedRequest');
      if (event === 'authenticate_client') return this.#refuse(TOO_FAST, answer);
      this.#socket.emit('server_error', { message: TOO_FAST.message, code: 429 });
      return ack?.(TOO_FAST);
    }
    if (event === 'get_active_servers') return answer(this.#list());
    if (event === 'watch_servers') {
      this.#hall.watchers.add(this);
      this.pushList();
      return ack?.(this.#list());
    }
    if (event === 'leave_channel') {
      this.#startAfresh();
      this.#seat?.end('left');
      return answer({ status: 1 });
    }
    const handler = this.#hall.handlers.get(event);
    if (!handler && event !== 'authenticate_client') return ack?.(refuse('request', 'There is no such event.'));
    let request: unknown;
    try {
      request = readRequest(sent, this.#socket.conn.protocol === 3);
    } catch (error) {
      return this.#refuse(malformed(messageOf(error)), answer);
    }
    if (!handler) return void this.#join(request, answer);
    handler(request, this.#caller, (value) => (value === undefined ? ack?.(null) : answer(value)));
  }

  async #join(sent: unknown, answer: (answer: JoinAnswer) => void): Promise<void> {
    const parsed = parseJoinRequest(sent);
    const refusal = 'request' in parsed ? await this.#seek(parsed.request, answer) : parsed;
    if (refusal) this.#refuse(refusal, answer);
  }

  /** Gives a refusal, or answers by itself. */
  async #seek(request: JoinRequest, answer: (answer: JoinAnswer) => void): Promise<Refusal | undefined> {
    const { joining } = this.#hall;
    const isCurrent = this.#startAfresh(request.ticket);
    let offer = await joining.apply(request, this.#caller);
    let told = '';
    for (let place; offer.status && (place = positionOf(offer)) && isCurrent() && this.isConnected;) {
      this.#reservation = offer;
      const news = `${place.position} ${place.size} ${place.wait ?? ''}`;
      if (news !== told) this.#socket.emit('queue_position', place);
      told = news;
      offer = await joining.wait(offer.channel, place.ticket);
    }
    if (!isCurrent() || !this.isConnected) {
      const isUnknownToClient = !told && request.ticket === undefined;
      if (offer.status && isUnknownToClient) joining.release(offer);
      return SUPERSEDED;
    }
    if (offer.status === 0) return offer;
    const { channel, ticket } = offer;
    this.#reservation = offer;
    if (ticket === undefined || request.via === 'tcp') return void answer(directionsTo(offer, this.#caller));
    const connection = new SocketConnection(this, isCurrent, answer);
    this.#reservation = undefined;
    this.#heldBack ??= [];
    const refusal = await joining.admission.attach(channel, ticket, connection, request.received);
    if (refusal) this.#tellHeldBack();
    return refusal && !isCurrent() ? SUPERSEDED : refusal;
  }

  /** Gives up what earlier requests reserved, unless it is this ticket. Gives a test for being the latest request. */
  #startAfresh(keptTicket?: string): () => boolean {
    const attempt = ++this.#attempt;
    if (this.#reservation && this.#reservation.ticket !== keptTicket) this.#hall.joining.release(this.#reservation);
    this.#reservation = undefined;
    return () => attempt === this.#attempt;
  }

  #tellHeldBack(): void {
    const notices = this.#heldBack ?? [];
    this.#heldBack = undefined;
    for (const notice of notices) this.notify(notice);
  }

  #refuse(refusal: Refusal, answer: (refusal: Refusal) => void): void {
    if (!this.isConnected) return;
    this.#hall.joining.admission.countRefusal(refusal.reason);
    if (refusal.reason === 'unavailable') this.#socket.emit('server_error', CONNECTION_REFUSED);
    answer(refusal);
  }
}
