import type { Socket } from 'socket.io';
import type { Caller } from '../http/index.js';
import { CONNECTION_REFUSED, refuse } from '../wire/index.js';
import type { JoinAnswer, JoinRequest, Notice, Refusal } from '../wire/index.js';
import { directionsTo, positionOf, STOPPING, type Joining, type Offer } from './joining.js';
import type { Line } from './line.js';
import { parseJoinRequest } from './requests.js';
import { SocketConnection, type Carrier } from './socket-connection.js';

const SUPERSEDED = refuse('request', 'A later request on this socket took its place.');

/** One socket's way into a channel: the request that it last made, what that reserved, and its one seat. */
export class Seating implements Carrier {
  readonly heldLimit: number;
  readonly #socket: Socket;
  readonly #line: Line;
  readonly #caller: Caller;
  readonly #joining: Joining;
  #seat?: SocketConnection;
  /** The one ticket or place in a queue that this socket holds. */
  #reservation?: Offer;
  /** Rises with each request to join or leave. Only the latest may take a seat. */
  #attempt = 0;
  /** While the socket takes a new seat: the news that its old one was replaced, most likely by that very login. */
  #heldBack?: Notice[];

  constructor(socket: Socket, line: Line, caller: Caller, joining: Joining, heldLimit: number) {
    this.heldLimit = heldLimit;
    this.#socket = socket;
    this.#line = line;
    this.#caller = caller;
    this.#joining = joining;
  }

  get seat(): SocketConnection | undefined {
    return this.#seat;
  }

  async join(sent: unknown, answer: (answer: JoinAnswer) => void): Promise<void> {
    const parsed = parseJoinRequest(sent);
    const refusal = 'request' in parsed ? await this.#seek(parsed.request, answer) : parsed;
    if (refusal === STOPPING && this.#seat?.closed !== false) this.cut();
    else if (refusal) this.refuse(refusal, answer);
  }

  leave(): void {
    this.#startAfresh();
    this.#seat?.end('left');
  }

  refuse(refusal: Refusal, answer: (refusal: Refusal) => void): void {
    if (!this.isConnected) return;
    this.#joining.admission.countRefusal(refusal);
    if (refusal.reason === 'unavailable') this.#socket.emit('server_error', CONNECTION_REFUSED);
    answer(refusal);
  }

  get backlog(): number {
    return this.#line.backlog;
  }

  get isConnected(): boolean {
    return this.#socket.connected;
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

  afterDrain(callback: () => void): void {
    this.#line.afterDrain(callback);
  }

  notify(notice: Notice): void {
    if (this.#heldBack && notice.type === 'closed' && notice.reason === 'replaced') this.#heldBack.push(notice);
    else this.#socket.emit('notice', notice);
  }

  cut(): void {
    this.#line.cut();
  }

  /** Gives a refusal, or answers by itself. */
  async #seek(request: JoinRequest, answer: (answer: JoinAnswer) => void): Promise<Refusal | undefined> {
    const joining = this.#joining;
    const isCurrent = this.#startAfresh(request.ticket);
    await joining.turnstile.wait();
    let offer = await joining.apply(request, this.#caller);
    let told = '';
    for (let place; offer.status && (place = positionOf(offer)) && isCurrent() && this.isConnected;) {
      this.#reservation = offer;
      const news = `${place.position} ${place.size} ${place.wait ?? ''}`;
      if (news !== told) this.#socket.emit('queue_position', place);
      told = news;
      offer = await joining.wait(offer.channel, place.ticket, this.#caller);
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
    const connection = new SocketConnection(this, isCurrent, answer, request.split_packets === true);
    this.#reservation = undefined;
    this.#heldBack ??= [];
    const refusal = await joining.admission.attach(channel, ticket, connection, request.received);
    if (refusal) this.#tellHeldBack();
    return refusal && !isCurrent() ? SUPERSEDED : refusal;
  }

  /** Gives up what earlier requests reserved, unless it is this ticket. Gives a test for being the latest request. */
  #startAfresh(keptTicket?: string): () => boolean {
    const attempt = ++this.#attempt;
    if (this.#reservation && this.#reservation.ticket !== keptTicket) this.#joining.release(this.#reservation);
    this.#reservation = undefined;
    return () => attempt === this.#attempt;
  }

  #tellHeldBack(): void {
    const notices = this.#heldBack ?? [];
    this.#heldBack = undefined;
    for (const notice of notices) this.notify(notice);
  }
}
