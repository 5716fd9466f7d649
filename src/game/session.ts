import { performance } from 'node:perf_hooks';
import { compact, type Connection, type Identity, type Pass, type Receiver } from '../admission/index.js';
import { Budget } from '../net/index.js';
import { FrameCutter, type Packet } from '../packets/index.js';
import { messageOf, refuse, type CloseReason, type JoinRequest, type Notice, type Refusal } from '../wire/index.js';
import type { LiveChannel } from './channel.js';
import type { Core } from './core.js';
import type { Session } from './game.js';
import { Mailbox } from './outbox.js';
import type { Resumable } from './resumable.js';
import { Transfer } from './transfer.js';

type Watcher = Parameters<Session['trace']>[0];

/** What getting a frame to one more client costs beyond its bytes, so that tiny frames count too. */
const DELIVERY_BYTES = 128;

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
  departure?: Transfer;
  readonly #core: Core;
  readonly #pass: Pass;
  readonly #connection: Connection;
  readonly #stream?: Resumable;
  readonly #cutter: FrameCutter;
  readonly #byteBudget: Budget;
  readonly #frameBudget: Budget;
  readonly #addressBudget?: Budget;
  #relayBudget?: Budget;
  /** Of the read in hand: its frames, and what they have made other clients receive. */
  #frames = 0;
  #relayedBytes = 0;
  #runningHandlers?: Set<Promise<unknown>>;
  #watchers?: Set<Watcher>;

  constructor(
    id: number,
    channel: LiveChannel,
    pass: Pass,
    connection: Connection,
    stream: Resumable | undefined,
    core: Core,
  ) {
    const { frame_bytes, bytes_per_second, frames_per_second } = core.limits;
    this.id = id;
    this.key = core.nextKey();
    this.channel = channel;
    this.#core = core;
    this.#pass = pass;
    this.#connection = connection;
    this.#stream = stream;
    this.#cutter = new FrameCutter(channel.protocol.in.framing, frame_bytes);
    this.#byteBudget = new Budget(bytes_per_second, bytes_per_second);
    this.#frameBudget = new Budget(frames_per_second, frames_per_second);
    this.#addressBudget = core.addressBytes.budgetOf(pass.applicant);
  }

  get address(): string {
    return this.#pass.applicant.address;
  }

  get transport(): string {
    return this.#connection.transport;
  }

  get window(): number | undefined {
    return this.#connection.window;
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

  /** Queues a frame that nobody will change. */
  post(frame: Uint8Array): void {
    if (!this.hasEnded) this.channel.outbox.send(frame, this.mailbox);
    else if (this.departure?.isReserved)
      this.#core.warn({ channel: this.channel.id, session: this.key }, 'Dropped a packet for a transferred session');
  }

  notify(notice: Notice): void {
    if (!this.hasEnded) this.tell(notice);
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
    if (this.departure) return refuse('request', 'This session is being transferred already.');
    const refusal = await (this.departure = new Transfer(this, this.#pass, this.#core)).start(channel);
    if (refusal) this.departure = undefined;
    return refusal;
  }

  /** Notes what a handler gave, so that a transfer can wait for its answer. The promise must not reject. */
  waitFor(result: unknown): void {
    if (!(result instanceof Promise)) return;
    const running = (this.#runningHandlers ??= new Set()).add(result);
    void result.then(() => running.delete(result));
  }

  handlersFinished(): Promise<unknown> {
    return Promise.all([...(this.#runningHandlers ?? [])]);
  }

  /** Carries on over a new connection, and says whether it could. One that has ended only repeats its last words. */
  resume(connection: Connection, received: number): boolean {
    if (!this.#stream?.resume(connection, received)) return false;
    for (const notice of this.#stream.takeHeldNotices()) this.tell(notice);
    if (this.hasEnded) this.#hangUp();
    return true;
  }

  close(reason: CloseReason = 'kicked', message = 'The server ended your session.'): void {
    this.#pass.end(reason, message);
  }

  trace(watcher: Watcher): () => void {
    const watchers = (this.#watchers ??= new Set()).add(watcher);
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers = undefined;
    };
  }

  receive(bytes: Uint8Array): void {
    const { traffic, limits } = this.#core;
    const now = performance.now();
    // A pause comes one read too late, and the reads of many sessions together could swamp everyone else.
    if ((this.#addressBudget?.balance(now) ?? 0) < -limits.address_bytes_per_second / 2) {
      if (!this.hasEnded) this.#core.addressBytes.report(this.#pass.applicant);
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

  /** Takes what a flush has for this session. Ending it must wait, since that would change the batch in hand. */
  deliver(piece: Uint8Array, shared?: Uint8Array): void {
    const { backlog } = this.#connection;
    if (backlog > this.#core.limits.send_buffer_bytes) {
      return queueMicrotask(() => this.#fail('slow', 'The client does not read what it is sent.'));
    }
    try {
      this.#core.traffic.bytesOut += piece.length;
      this.#connection.write(backlog > 0 && this.window === undefined ? compact(piece) : piece, shared);
      if (this.#watchers)
        new FrameCutter(this.channel.protocol.out.framing, Infinity).push(piece, (frame) => this.#show('out', frame));
    } catch (error) {
      queueMicrotask(() => this.#fail('protocol', messageOf(error)));
    }
  }

  /** The last words to a client whose pass has ended. */
  farewell(reason: CloseReason, message: string): void {
    const { outbox, protocol } = this.channel;
    if (reason === 'slow' || reason === 'dropped') return this.#connection.destroy();
    this.departure?.tell();
    if (reason !== 'left' && !this.tell({ type: 'closed', reason, message })) {
      const closing = protocol.out.closing?.(this.id);
      if (closing) outbox.send(closing, this.mailbox);
    }
    this.#hangUp();
  }

  /** Says whether the notice went by the transport's own way, rather than as a frame. */
  tell(notice: Notice): boolean {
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
    const perSecond = this.#core.limits.relay_bytes_per_second;
    return (this.#relayBudget ??= new Budget(perSecond, perSecond)).spend(this.#relayedBytes, now);
  }

  readonly #onFrame = (frame: Uint8Array): void => {
    this.#frames++;
    if (this.hasEnded) return;
    if (this.#watchers) this.#show('in', frame);
    const { queued, sessions } = this.#core;
    const before = queued.frames;
    this.channel.route(frame, this);
    // A handler's broadcast counts like a relay. How much a handler sends is the game's choice and not the client's,
    // so the charge is the frame's own size, and at most once for each session.
    const reached = Math.min(queued.frames - before, sessions.size);
    if (reached > 1) this.#relayedBytes += reached * (frame.length + DELIVERY_BYTES);
  };

  #show(direction: 'in' | 'out', frame: Uint8Array): void {
    for (const watcher of this.#watchers ?? []) watcher(direction, frame);
  }

  #fail(reason: CloseReason, message: string): void {
    if (this.hasEnded) return;
    this.#core.warn({ channel: this.channel.id, address: this.address, reason, cause: message }, 'Closed a session');
    this.close(reason, message);
  }
}
