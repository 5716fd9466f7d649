import type { Packet } from '../packets/index.js';
import { RealmgateError, type JoinRequest, type Notice, type ServerList, type TransferNotice } from '../wire/index.js';
import { dial } from './dial.js';
import type { ClientEventMap, ClientState, Emit, Ending, External, Guest, Seat } from './events.js';
import { Handlers, type Handler } from './handlers.js';
import { call, giveUp } from './http.js';
import { settingsOf, type ClientOptions, type Settings } from './options.js';
import type { Recipient } from './protocols.js';
import { Refused } from './refused.js';
import { Sender } from './sender.js';
import { Session, type Owner } from './session.js';
import { watchList } from './watch.js';

/** A join that is under way. */
interface Joining {
  control: AbortController;
  /** Holds what is sent while there is no seat. */
  sender: Sender;
  isQueued: boolean;
  isTransfer: boolean;
}

/** A player's way to one Realmgate: its list, and a seat in one channel at a time. It connects when first needed. */
export class Client {
  /** Who the player is, sent with every join: a guest's token, or one from the game's login service. */
  token: string | undefined;
  readonly #settings: Settings;
  readonly #handlers: Handlers;
  readonly #owner: Owner;
  readonly #watches = new Set<() => void>();
  #session?: Session;
  #joining?: Joining;
  /** A transfer that waits to see how the player's own join turns out. */
  #transfer?: TransferNotice;
  #isResumable = true;
  #state: ClientState = 'lobby';

  /** `url` is the gateway's, such as `https://play.example.org`. */
  constructor(url: string | URL, options: ClientOptions = {}) {
    const settings = (this.#settings = settingsOf(url, options));
    const handlers = (this.#handlers = new Handlers(settings.protocol));
    this.#owner = {
      settings,
      handlers,
      changed: () => this.#tellState(),
      notice: (notice) => this.#noticed(notice),
      ended: (ending) => this.#ended(ending),
    };
  }

  get state(): ClientState {
    return this.#state;
  }

  get seat(): Seat | undefined {
    return this.#staying?.seat;
  }

  /** The last round trip to the channel, in milliseconds. */
  get latency(): number | undefined {
    return this.#session?.sender.latency;
  }

  /** Bytes that were sent and that the server has not confirmed. */
  get buffered(): number {
    return (this.#session ?? this.#joining)?.sender.buffered ?? 0;
  }

  /** The channels that are up, by host. */
  list(): Promise<ServerList> {
    return call<ServerList>(this.#settings, 'lobby/servers');
  }

  /** Calls `onList` with the list now and after each change, until the returned function is called. */
  watch(onList: (list: ServerList) => unknown, onLost?: (cause: Refused) => unknown): () => void {
    const stop = watchList(this.#settings, onList, onLost);
    this.#watches.add(stop);
    return () => void (this.#watches.delete(stop) && stop());
  }

  /** Makes a new guest. Its token is all that identifies it, so keep that. */
  createGuest(): Promise<Guest> {
    return call<Guest>(this.#settings, 'lobby/guests', {});
  }

  /**
   * Takes a seat, or rejects with `Refused`. A seated client changes channel, and keeps its old seat if refused.
   * A later `join` or `leave` cancels it, with an `AbortError`.
   */
  join(target: string | JoinRequest): Promise<Seat | External> {
    return this.#join(typeof target === 'string' ? { channel: target } : target, false);
  }

  /** Leaves the queue or the channel, once the server has all that was sent. */
  async leave(): Promise<void> {
    this.#cancelJoin();
    this.#declineTransfer();
    await this.#leaveSession();
  }

  /** Leaves, and stops every watch. */
  async close(): Promise<void> {
    for (const stop of this.#watches) stop();
    this.#watches.clear();
    await this.leave();
  }

  /** Handles a packet. `from` is the sender's session, or 0 for the server. The returned function undoes it. */
  on<Out>(packet: Packet<never, Out>, handler: (value: Out, from: number) => unknown): () => void;
  on<Event extends keyof ClientEventMap>(
    event: Event,
    handler: (...values: ClientEventMap[Event]) => unknown,
  ): () => void;
  on(topic: Packet | keyof ClientEventMap, handler: Handler): () => void {
    return this.#handlers.add(topic, handler);
  }

  /** Sends a packet, in one write with the others of this turn. It throws in the lobby, and when the buffer is full. */
  send<In>(packet: Packet<In>, value: NoInfer<In>, to: Recipient = 'server'): void {
    const { protocol } = this.#settings;
    if (packet.sentBy === 'server') throw new RealmgateError('packet', `Only the server sends ${packet.name}.`);
    const frame = this.#handlers.check(packet).encode(value);
    if (to !== 'server') {
      if (!protocol.address) throw new RealmgateError('packet', `A ${packet.framing} packet goes only to the server.`);
      protocol.address(frame, to);
    }
    protocol.check?.(frame);
    this.#sender().send(frame);
  }

  /** Sends a copy of a whole frame, as it is. */
  sendFrame(frame: Uint8Array): void {
    const copy = new Uint8Array(frame);
    this.#settings.protocol.check?.(copy);
    this.#sender().send(copy);
  }

  /** Resolves when the server has everything sent so far, and rejects if the session ends first. */
  flush(): Promise<void> {
    return new Promise((resolve, reject) => {
      const fail = () => reject(new RealmgateError('unavailable', 'The server did not confirm what was sent.'));
      this.#sender().ping((hasArrived) => (hasArrived ? resolve() : fail()));
    });
  }

  async #join(fields: JoinRequest, isTransfer: boolean): Promise<Seat | External> {
    const { version = this.#settings.version, token = this.token, resumable = true } = fields;
    const { protocol } = this.#settings;
    const abilities = {
      notice_frames: !!protocol.signal,
      confirms_transfers: !!protocol.goodbye,
      explain_resume: true,
    };
    const request = { ...fields, version, token, resumable, via: undefined, ...abilities };
    this.#cancelJoin();
    const joining = { control: new AbortController(), sender: new Sender(this.#settings), isQueued: false, isTransfer };
    this.#joining = joining;
    try {
      return await this.#takeSeat(request, joining);
    } finally {
      if (this.#joining === joining) this.#joining = undefined;
      if (this.#session?.sender !== joining.sender) joining.sender.stop();
      this.#followTransfer();
      this.#tellState();
    }
  }

  /** The session, unless it only waits for the server to confirm its goodbye. */
  get #staying(): Session | undefined {
    return this.#session?.isLeaving ? undefined : this.#session;
  }

  async #leaveSession(): Promise<void> {
    const left = this.#session?.leave();
    this.#tellState();
    await left;
  }

  #sender(): Sender {
    const sender = (this.#staying ?? this.#joining)?.sender;
    if (sender) return sender;
    throw new RealmgateError('unavailable', 'The client is in no channel. Join one before sending.');
  }

  async #takeSeat(request: JoinRequest, joining: Joining): Promise<Seat | External> {
    const { signal } = joining.control;
    const emit: Emit = (event, ...values) => {
      joining.isQueued ||= event === 'queue';
      this.#tellState();
      this.#handlers.emit(event, ...values);
    };
    const { isTransfer } = joining;
    const left = isTransfer && this.#settings.protocol.goodbye ? this.#session?.leave('transferred') : undefined;
    this.#tellState();
    if (left) await left;
    const link = await dial(this.#settings, { request, signal, emit, isTransfer });
    if (!('welcome' in link)) return { external: { ip: link.ip, port: link.port } };
    if (!signal.aborted) await this.#leaveSession();
    if (signal.aborted) link.end();
    signal.throwIfAborted();
    const seat = { session: link.welcome.session, channel: link.welcome.channel ?? request.channel };
    this.#session = new Session(this.#owner, seat, joining.sender, link, request.resumable === true);
    this.#isResumable = request.resumable === true;
    this.#joining = undefined;
    this.#declineTransfer();
    this.#tellState();
    this.#handlers.emit('joined', seat);
    return seat;
  }

  #cancelJoin(): void {
    this.#joining?.control.abort();
    this.#joining = undefined;
  }

  #noticed(notice: Notice): void {
    if (notice.type !== 'closed' || !this.#isOwnDoing(notice)) this.#handlers.notify(notice);
    if (notice.type !== 'transfer') return;
    this.#declineTransfer();
    this.#transfer = notice;
    if (this.#session?.isLeaving) this.#declineTransfer();
    else this.#followTransfer();
  }

  /** The player's own choice of channel goes before the server's, which is followed only if that one is refused. */
  #followTransfer(): void {
    if (!this.#transfer || this.#joining) return;
    const { channel, ticket } = this.#transfer;
    this.#transfer = undefined;
    this.#join({ channel, ticket, resumable: this.#isResumable }, true).catch(
      (error: unknown) => error instanceof Refused && this.#handlers.emit('error', error),
    );
  }

  #declineTransfer(): void {
    if (this.#transfer) giveUp(this.#settings, { channel: this.#transfer.channel, ticket: this.#transfer.ticket });
    this.#transfer = undefined;
  }

  #ended(ending: Ending): void {
    this.#session = undefined;
    const isOwnDoing = this.#isOwnDoing(ending);
    this.#tellState();
    this.#handlers.emit('closed', isOwnDoing ? { ...ending, reason: 'left', message: '' } : ending);
  }

  /** The server ends a player's old session before it welcomes the new one. */
  #isOwnDoing({ reason }: { reason: string }): boolean {
    return reason === 'replaced' && this.#joining !== undefined;
  }

  #tellState(): void {
    const waiting = this.#joining?.isQueued ? 'queued' : 'joining';
    const seated = this.#session?.isResuming ? 'resuming' : 'seated';
    const state = this.#staying ? seated : this.#joining ? waiting : 'lobby';
    if (state !== this.#state) this.#handlers.emit('state', (this.#state = state));
  }
}
