import { performance } from 'node:perf_hooks';
import {
  compact,
  type Application,
  type Connection,
  type Identity,
  type Pass,
  type Receiver,
} from '../admission/index.js';
import type { ChannelRow } from '../directory/index.js';
import { Budget } from '../net/index.js';
import { darkrift, DARKRIFT_HEADER_BYTES, FrameCutter, type Packet } from '../packets/index.js';
import { messageOf, type CloseReason, type JoinRequest, type Notice, type Refusal } from '../wire/index.js';
import type { LiveChannel } from './channel.js';
import type { GameDeps } from './deps.js';
import type { Session } from './game.js';
import { Mailbox } from './outbox.js';
import type { Resumable } from './resumable.js';
import { Transfer, transferApplication } from './transfer.js';

type FrameListener = Parameters<Session['trace']>[0];

/** What getting a frame to one more client costs beyond its bytes, so that tiny frames count too. */
const DELIVERY_BYTES = 128;
/** With more than this unsent, a session is behind. */
const BEHIND_BYTES = 16 * 1024;

/** The body of a receipt or of a drawn time is a 48-bit integer. */
const countIn = (frame: Uint8Array): number | undefined =>
  frame.length === DARKRIFT_HEADER_BYTES + 6
    ? darkrift.body(frame).reduceRight((sum, byte) => sum * 256 + byte, 0)
    : undefined;

/** A session, with what only the game core calls beside what plugins see. */
export class LiveSession implements Session, Receiver {
  readonly id: number;
  readonly key: string;
  readonly channel: LiveChannel;
  readonly since = Date.now();
  readonly mailbox = new Mailbox(this);
  /** The plugins whose `onJoin` has begun, until all of them have. */
  joinedPlugins?: string[] = [];
  /** Set while it is being transferred, and once it has been. */
  activeTransfer?: Transfer;
  drawnTime: number | undefined;
  readonly #deps: GameDeps;
  readonly #pass: Pass;
  readonly #connection: Connection;
  readonly #stream?: Resumable;
  readonly #cutter: FrameCutter;
  readonly #byteBudget: Budget;
  readonly #frameBudget: Budget;
  readonly #addressBudget?: Budget;
  #relayBudget?: Budget;
  /** For the current read: how many frames it held, and how many bytes they made other clients receive. */
  #frames = 0;
  #relayedBytes = 0;
  #runningHandlers?: Set<Promise<unknown>>;
  #frameListeners?: Set<FrameListener>;

  constructor(
    id: number,
    channel: LiveChannel,
    pass: Pass,
    connection: Connection,
    stream: Resumable | undefined,
    deps: GameDeps,
  ) {
    const { frame_bytes, bytes_per_second, frames_per_second } = deps.limits;
    this.id = id;
    this.key = deps.nextKey();
    this.channel = channel;
    this.#deps = deps;
    this.#pass = pass;
    this.#connection = connection;
    this.#stream = stream;
    this.#cutter = new FrameCutter(channel.protocol.in.framing, frame_bytes);
    this.#byteBudget = new Budget(bytes_per_second, bytes_per_second);
    this.#frameBudget = new Budget(frames_per_second, frames_per_second);
    this.#addressBudget = deps.addressBytes.budgetOf(pass.applicant);
  }

  get address(): string {
    return this.#pass.applicant.address;
  }

  get transport(): string {
    return this.#connection.transport;
  }

  get gatewayUrl(): string | undefined {
    return this.#connection.gatewayUrl;
  }

  get request(): JoinRequest {
    return this.#pass.applicant.request;
  }

  get identity(): Identity | undefined {
    return this.#pass.applicant.identity;
  }

  get ticket(): string {
    return this.#pass.ticket;
  }

  get hasEnded(): boolean {
    return this.#pass.hasEnded;
  }

  get isHeld(): boolean {
    return this.#pass.state === 'held';
  }

  get isBehind(): boolean {
    return this.isHeld || this.#connection.backlog > BEHIND_BYTES || this.#stream?.isBehind === true;
  }

  get isTraced(): boolean {
    return this.#frameListeners !== undefined;
  }

  get isRestricted(): boolean {
    return this.#pass.applicant.restricted === true;
  }

  /** Socket.IO has an event for notices. Any other transport needs a frame of the protocol's. */
  get hearsNotices(): boolean {
    return this.transport === 'socket.io' || this.channel.protocol.out.notice !== undefined;
  }

  send<In>(packet: Packet<In>, value: In): void {
    this.post(this.channel.encode(packet, value, this.id));
  }

  sendFrame(frame: Uint8Array): void {
    this.post(Buffer.from(frame));
  }

  /** Sends a packet that was encoded elsewhere, and says whether this channel writes its framing. */
  sendEncoded(framing: string, encoded: Uint8Array): boolean {
    if (framing !== this.channel.framings.out) return false;
    const frame = Buffer.from(encoded);
    this.channel.protocol.out.address?.(frame, this.id);
    this.post(frame);
    return true;
  }

  /** Queues a frame that nobody will change. */
  post(frame: Uint8Array): void {
    if (!this.hasEnded) this.channel.outbox.send(frame, this.mailbox);
    else if (this.activeTransfer?.isReserved)
      this.#deps.warn({ channel: this.channel.id, session: this.key }, 'Dropped a packet for a transferred session');
  }

  notify(notice: Notice): void {
    if (!this.hasEnded) this.sendNotice(notice);
  }

  join(group: string): void {
    if (!this.hasEnded) this.channel.groups.add(group, this);
  }

  leave(group: string): void {
    this.channel.groups.delete(group, this);
  }

  letIn(identity = this.identity): void {
    if (this.isRestricted && !this.hasEnded) this.channel.outbox.add(this.mailbox);
    Object.assign(this.#pass.applicant, { identity, restricted: false });
  }

  async transfer(channel: string): Promise<Refusal | undefined> {
    const application = this.applicationFor(channel);
    if ('status' in application) return application;
    const refusal = await this.beginTransfer().start(channel, application);
    if (refusal) this.activeTransfer = undefined;
    return refusal;
  }

  applicationFor(channel: string | undefined): Application | Refusal {
    return transferApplication(this, this.#pass, channel);
  }

  /** Keeps any other transfer from starting, until `activeTransfer` is cleared. */
  beginTransfer(): Transfer {
    return (this.activeTransfer = new Transfer(this, this.#pass, this.#deps));
  }

  /** Whether its client can follow a transfer now. */
  get canMove(): boolean {
    return this.hearsNotices && !this.#pass.applicant.isOpenAdmission && !this.activeTransfer;
  }

  /** Like `transfer`, to a seat that is reserved already. */
  moveTo(channel: ChannelRow, ticket: string): void {
    if (this.canMove) this.beginTransfer().follow(channel, ticket);
  }

  /** Remembers a handler's promise, so that a transfer can wait for its answer. The promise must not reject. */
  waitFor(result: unknown): void {
    if (!(result instanceof Promise)) return;
    const running = (this.#runningHandlers ??= new Set()).add(result);
    void result.then(() => running.delete(result));
  }

  handlersFinished(): Promise<unknown> {
    return Promise.all([...(this.#runningHandlers ?? [])]);
  }

  takeReceipt(frame: Uint8Array): void {
    const received = countIn(frame);
    if (received !== undefined) this.#stream?.confirm(received);
  }

  /** A client's clock never runs backwards, so it cannot try several moments for one shot. */
  takeDrawnTime(frame: Uint8Array): void {
    this.drawnTime = Math.max(countIn(frame) ?? 0, this.drawnTime ?? 0);
  }

  /** Carries on over a new connection, and says whether it could. An ended session only repeats its last notices. */
  resume(connection: Connection, received: number): boolean {
    if (!this.#stream?.resume(connection, received)) return false;
    for (const notice of this.#stream.takeHeldNotices()) this.sendNotice(notice);
    if (this.hasEnded) this.#hangUp();
    return true;
  }

  close(reason: CloseReason = 'kicked', message = 'The server ended your session.'): void {
    this.#pass.end(reason, message);
  }

  trace(listener: FrameListener): () => void {
    const frameListeners = (this.#frameListeners ??= new Set()).add(listener);
    return () => {
      if (frameListeners.delete(listener) && frameListeners.size === 0) this.#frameListeners = undefined;
    };
  }

  receive(bytes: Uint8Array): void {
    const { traffic, limits } = this.#deps;
    const now = performance.now();
    // A pause comes one read too late, and the reads of many sessions together could swamp everyone else.
    if ((this.#addressBudget?.balance(now) ?? 0) < -limits.address_bytes_per_second / 2) {
      if (!this.hasEnded) this.#deps.addressBytes.report(this.#pass.applicant);
      return this.ended('limit');
    }
    this.#frames = this.#relayedBytes = 0;
    try {
      this.#cutter.push(bytes, this.#onFrame);
    } catch (error) {
      return this.#fail('protocol', messageOf(error));
    }
    traffic.bytesIn += bytes.length;
    traffic.framesIn += this.#frames;
    const debt = Math.max(
      this.#byteBudget.spend(bytes.length, now),
      this.#frameBudget.spend(this.#frames, now),
      this.#addressBudget?.spend(bytes.length, now) ?? 0,
      this.#relayedBytes > 0 ? this.#chargeForRelay(now) : 0,
    );
    if (debt > 0 && !this.hasEnded) this.#connection.pause(debt);
  }

  ended(reason: CloseReason): void {
    this.#pass.end(reason, reason === 'limit' ? 'You sent faster than this server allows.' : '');
  }

  /** Writes this session's part of a flush. A failure ends the session later, because the flush is still running. */
  deliver(piece: Uint8Array): void {
    const { backlog } = this.#connection;
    if (backlog > this.#deps.limits.send_buffer_bytes) {
      return queueMicrotask(() => this.#fail('slow', 'The client does not read what it is sent.'));
    }
    try {
      this.#deps.traffic.bytesOut += piece.length;
      this.#connection.write(backlog > 0 ? compact(piece) : piece);
      if (this.#frameListeners)
        new FrameCutter(this.channel.protocol.out.framing, Infinity).push(piece, (frame) =>
          this.#showListeners('out', frame),
        );
    } catch (error) {
      queueMicrotask(() => this.#fail('protocol', messageOf(error)));
    }
  }

  /** Tells the client why its session has ended, and closes the connection. */
  sayGoodbye(reason: CloseReason, message: string): void {
    const { outbox, protocol } = this.channel;
    if (reason === 'slow' || reason === 'dropped') return this.#connection.destroy();
    this.activeTransfer?.sendTicket();
    if (reason !== 'left' && !this.sendNotice({ type: 'closed', reason, message })) {
      const closing = protocol.out.closing?.(this.id);
      if (closing) outbox.send(closing, this.mailbox);
    }
    this.#hangUp();
  }

  /** Returns true if the transport carried the notice itself, and false if it needed a frame. */
  sendNotice(notice: Notice): boolean {
    const { outbox, protocol } = this.channel;
    outbox.flushOne(this.mailbox);
    const isInStream = this.request.notice_frames === true && protocol.out.notice !== undefined;
    if (!isInStream && this.#connection.notify(notice)) return true;
    const frame = this.#pass.applicant.isOpenAdmission ? undefined : protocol.out.notice?.(notice, this.id);
    if (frame) outbox.send(frame, this.mailbox);
    return false;
  }

  #hangUp(): void {
    this.channel.outbox.flushOne(this.mailbox);
    this.#connection.close();
  }

  #chargeForRelay(now: number): number {
    const perSecond = this.#deps.limits.relay_bytes_per_second;
    return (this.#relayBudget ??= new Budget(perSecond, perSecond)).spend(this.#relayedBytes, now);
  }

  readonly #onFrame = (frame: Uint8Array): void => {
    this.#frames++;
    if (this.hasEnded) return;
    if (this.#frameListeners) this.#showListeners('in', frame);
    const { queued, sessions } = this.#deps;
    const before = queued.frames;
    this.channel.route(frame, this);
    // A handler's broadcast counts like a relay. How much a handler sends is the game's choice and not the client's,
    // so the charge is the frame's own size, and at most once for each session.
    const reached = Math.min(queued.frames - before, sessions.size);
    if (reached > 1) this.#relayedBytes += reached * (frame.length + DELIVERY_BYTES);
  };

  #showListeners(direction: 'in' | 'out', frame: Uint8Array): void {
    for (const listener of this.#frameListeners ?? []) listener(direction, frame);
  }

  #fail(reason: CloseReason, message: string): void {
    if (this.hasEnded) return;
    this.#deps.warn({ channel: this.channel.id, address: this.address, reason, cause: message }, 'Closed a session');
    this.close(reason, message);
  }
}
