import { isCall, type Call, type Packet } from '../packets/index.js';
import {
  Declined,
  messageOf,
  RealmgateError,
  type AccountLogin,
  type JoinRequest,
  type ListedRoom,
  type Notice,
  type RoomFields,
  type RoomList,
  roomsPath,
  type ServerList,
  type TransferNotice,
} from '../wire/index.js';
import { throwIfAborted } from '../wire/index.js';
import type { CallArguments, CallOptions } from './calls.js';
import { requestSeat } from './request-seat.js';
import type { ClientEventMap, ClientState, Emit, Ending, External, Guest, Seat } from './events.js';
import { EntityCopies, type ClientEntities } from './entities.js';
import { ClientHandlers, type Callback } from './handlers.js';
import { askGateway, returnTicket } from './http.js';
import { settingsOf, type ClientOptions, type ClientSettings } from './options.js';
import type { Recipient } from './protocols.js';
import { Refused } from './refused.js';
import { Sender } from './sender.js';
import { ClientSession, type SessionDeps } from './session.js';
import { watchList } from './watch.js';

/** A join that is under way. */
interface PendingJoin {
  control: AbortController;
  /** Holds what is sent while there is no seat. */
  sender: Sender;
  isQueued: boolean;
  isTransfer: boolean;
  /** The request as JSON, and what `join` gave for it. */
  request: string;
  result?: Promise<Seat | External>;
}

/** Reads a Realmgate's server list, and holds a seat in one channel at a time. It connects when first needed. */
export class Client {
  /** Who the player is, sent with every join: a guest's or an account's token, or one from a login service. */
  token: string | undefined;
  /** The entities that the server lets this client see. */
  readonly entities: ClientEntities;
  readonly #settings: ClientSettings;
  readonly #handlers: ClientHandlers;
  readonly #entities: EntityCopies;
  readonly #sessionDeps: SessionDeps;
  readonly #watches = new Set<() => void>();
  #session?: ClientSession;
  #pendingJoin?: PendingJoin;
  /** A transfer that came during the player's own join. It is followed only if that join is refused. */
  #pendingTransfer?: TransferNotice;
  #isResumable = true;
  #state: ClientState = 'lobby';

  /** `url` is the gateway's, such as `https://play.example.org`. */
  constructor(url: string | URL, options: ClientOptions = {}) {
    const settings = (this.#settings = settingsOf(url, options));
    const handlers = (this.#handlers = new ClientHandlers(settings.protocol));
    const entities = new EntityCopies({
      report: (error) => handlers.emit('error', error),
      send: (frame) => this.#activeSession?.sender.sendOwn(frame),
    });
    this.entities = this.#entities = entities;
    this.#sessionDeps = {
      settings,
      handlers,
      entities,
      changed: () => this.#emitState(),
      notice: (notice) => this.#onNotice(notice),
      ended: (ending) => this.#onEnded(ending),
    };
  }

  get state(): ClientState {
    return this.#state;
  }

  get seat(): Seat | undefined {
    return this.#activeSession?.seat;
  }

  /** The last round trip to the channel, in milliseconds. */
  get latency(): number | undefined {
    return this.#session?.sender.latency;
  }

  /** Bytes that were sent and that the server has not confirmed. */
  get buffered(): number {
    return (this.#session ?? this.#pendingJoin)?.sender.buffered ?? 0;
  }

  /** The channels that are up, by host. */
  list(): Promise<ServerList> {
    return askGateway<ServerList>(this.#settings, 'lobby/servers');
  }

  /** Calls `onList` with the list now and after each change, until the returned function is called. */
  watch(onList: (list: ServerList) => unknown, onLost?: (cause: Refused) => unknown): () => void {
    return this.#keepWatch(watchList(this.#settings, onList, onLost));
  }

  /** The public rooms of a kind that have a free seat and these fields, the fullest first. */
  async listRooms(kind: string, fields: RoomFields = {}): Promise<ListedRoom[]> {
    return (await askGateway<RoomList>(this.#settings, roomsPath({ room: kind, fields }))).rooms;
  }

  /** Like `watch`, for such a list of rooms. */
  watchRooms(
    kind: string,
    fields: RoomFields,
    onList: (rooms: ListedRoom[]) => unknown,
    onLost?: (cause: Refused) => unknown,
  ): () => void {
    return this.#keepWatch(
      watchList(this.#settings, ({ rooms }: RoomList) => onList(rooms), onLost, { room: kind, fields }),
    );
  }

  #keepWatch(stop: () => void): () => void {
    this.#watches.add(stop);
    return () => void (this.#watches.delete(stop) && stop());
  }

  /** Makes a new guest. Its token is all that identifies it, so keep that. */
  createGuest(): Promise<Guest> {
    return askGateway<Guest>(this.#settings, 'lobby/guests', {});
  }

  /** Makes an account and logs in to it. If `token` is a guest's, the account keeps that guest's progress. */
  register(name: string, password: string): Promise<AccountLogin> {
    const guest = this.token?.startsWith('guest:') ? this.token : undefined;
    return this.#askForLogin('register', { name, password, guest });
  }

  /** Logs in to an account, and sets `token`. */
  logIn(name: string, password: string): Promise<AccountLogin> {
    return this.#askForLogin('login', { name, password });
  }

  /** Ends the account's other logins, and replaces `token`. This client's session goes on. */
  changePassword(password: string, newPassword: string): Promise<AccountLogin> {
    return this.#askForLogin('password', { token: this.token ?? '', password, new_password: newPassword });
  }

  /** Gives a guest's progress to the account or identity in `token`, which must not have played yet. */
  async linkGuest(guestToken: string): Promise<void> {
    await askGateway(this.#settings, 'lobby/accounts/link', { token: this.token ?? '', guest: guestToken });
  }

  /**
   * Takes a seat, or rejects with `Refused`. A seated client changes channel, and keeps its old seat if refused.
   * A later `join` or `leave` cancels it, with an `AbortError`. Asking for the same again keeps a place in a queue.
   */
  join(target: string | JoinRequest): Promise<Seat | External> {
    return this.#join(typeof target === 'string' ? { channel: target } : target, false);
  }

  /** Gives up the join that is under way, and its place in a queue. A seated client keeps its seat. */
  cancelJoin(): void {
    if (!this.#pendingJoin?.isTransfer) this.#cancelJoin();
    this.#emitState();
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

  /** Handles a packet. `from` is the sender's session, or 0 for the server. It returns a function to stop. */
  on<Out>(packet: Packet<never, Out>, handler: (value: Out, from: number) => unknown): () => void;
  on<Event extends keyof ClientEventMap>(
    event: Event,
    handler: (...values: ClientEventMap[Event]) => unknown,
  ): () => void;
  on(topic: Packet | keyof ClientEventMap, handler: Callback): () => void {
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

  /** Makes a call, in order with the packets that are sent. It resolves with the reply, or rejects with `Declined`. */
  call<In, Out>(call: Call<In, unknown, never, Out>, ...rest: CallArguments<NoInfer<In>>): Promise<Out>;
  call(call: Call<unknown>, request?: unknown, options: CallOptions = {}): Promise<unknown> {
    const { protocol, timeoutSeconds } = this.#settings;
    // Longer than it takes to notice a dead connection, so that a call which meets one is resumed.
    const { seconds = 2 * timeoutSeconds } = options;
    try {
      if (!isCall(call)) throw new RealmgateError('packet', 'Expected a call made by defineCall.');
      if (!protocol.carriesCalls)
        throw new RealmgateError('packet', `${call.name} is a call, which ${protocol.framing.name} cannot carry.`);
      if (!(seconds > 0)) throw new RealmgateError('invalid', "A call's seconds are above 0.");
      const sender = this.#sender();
      return sender.calls.add(call, call.request.encode(request), seconds, (frame) => sender.send(frame));
    } catch (cause) {
      const code = cause instanceof RealmgateError ? cause.code : 'invalid';
      return Promise.reject(new Declined(code, messageOf(cause), { cause }));
    }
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

  async #askForLogin(path: string, request: object): Promise<AccountLogin> {
    const login = await askGateway<AccountLogin>(this.#settings, `lobby/accounts/${path}`, request);
    this.token = login.token;
    return login;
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
    const text = JSON.stringify(request);
    const earlier = this.#pendingJoin;
    if (earlier?.isQueued && earlier.request === text && earlier.result) return earlier.result;
    this.#cancelJoin();
    const pendingJoin: PendingJoin = {
      request: text,
      control: new AbortController(),
      sender: new Sender(this.#settings),
      isQueued: false,
      isTransfer,
    };
    this.#pendingJoin = pendingJoin;
    return (pendingJoin.result = this.#finishJoin(request, pendingJoin));
  }

  async #finishJoin(request: JoinRequest, pendingJoin: PendingJoin): Promise<Seat | External> {
    try {
      return await this.#takeSeat(request, pendingJoin);
    } finally {
      if (this.#pendingJoin === pendingJoin) this.#pendingJoin = undefined;
      if (this.#session?.sender !== pendingJoin.sender) pendingJoin.sender.stop();
      this.#followTransfer();
      this.#emitState();
    }
  }

  /** The session, unless it is leaving. */
  get #activeSession(): ClientSession | undefined {
    return this.#session?.isLeaving ? undefined : this.#session;
  }

  async #leaveSession(): Promise<void> {
    const left = this.#session?.leave();
    this.#emitState();
    await left;
  }

  /** The sender, once it has what the game's next frame may depend on: the player's steps, and the time on their screen. */
  #sender(): Sender {
    const sender = (this.#activeSession ?? this.#pendingJoin)?.sender;
    if (!sender) throw new RealmgateError('unavailable', 'The client is in no channel. Join one before sending.');
    // A session that is yet to begin has another clock.
    const drawnTime = this.#activeSession && this.#entities.motion.beforeSend();
    if (drawnTime !== undefined) sender.sendOwn(this.#settings.protocol.drawnTime?.(drawnTime));
    return sender;
  }

  async #takeSeat(request: JoinRequest, pendingJoin: PendingJoin): Promise<Seat | External> {
    const { signal } = pendingJoin.control;
    const emit: Emit = (event, ...values) => {
      pendingJoin.isQueued ||= event === 'queue';
      this.#emitState();
      this.#handlers.emit(event, ...values);
    };
    const { isTransfer } = pendingJoin;
    const left = isTransfer && this.#settings.protocol.goodbye ? this.#session?.leave('transferred') : undefined;
    this.#emitState();
    if (left) await left;
    const connection = await requestSeat(this.#settings, { request, signal, emit, isTransfer });
    if (!('welcome' in connection)) return { external: { ip: connection.ip, port: connection.port } };
    if (!signal.aborted) await this.#leaveSession();
    if (signal.aborted) connection.end();
    throwIfAborted(signal);
    const { session, channel = request.channel, code } = connection.welcome;
    const seat = { session, channel, ...(code && { code }) };
    this.#session = new ClientSession(
      this.#sessionDeps,
      seat,
      pendingJoin.sender,
      connection,
      request.resumable === true,
    );
    this.#isResumable = request.resumable === true;
    this.#pendingJoin = undefined;
    this.#declineTransfer();
    this.#emitState();
    this.#handlers.emit('joined', seat);
    return seat;
  }

  #cancelJoin(): void {
    this.#pendingJoin?.control.abort();
    this.#pendingJoin = undefined;
  }

  #onNotice(notice: Notice): void {
    if (notice.type !== 'closed' || !this.#isReplacedByOwnJoin(notice)) this.#handlers.notify(notice);
    if (notice.type !== 'transfer') return;
    this.#declineTransfer();
    this.#pendingTransfer = notice;
    if (this.#session?.isLeaving) this.#declineTransfer();
    else this.#followTransfer();
  }

  #followTransfer(): void {
    if (!this.#pendingTransfer || this.#pendingJoin) return;
    const { channel, ticket } = this.#pendingTransfer;
    this.#pendingTransfer = undefined;
    this.#join({ channel, ticket, resumable: this.#isResumable }, true).catch(
      (error: unknown) => error instanceof Refused && this.#handlers.emit('error', error),
    );
  }

  #declineTransfer(): void {
    if (this.#pendingTransfer)
      returnTicket(this.#settings, { channel: this.#pendingTransfer.channel, ticket: this.#pendingTransfer.ticket });
    this.#pendingTransfer = undefined;
  }

  #onEnded(ending: Ending): void {
    this.#session = undefined;
    const isOwnJoin = this.#isReplacedByOwnJoin(ending);
    this.#emitState();
    this.#handlers.emit('closed', isOwnJoin ? { ...ending, reason: 'left', message: '' } : ending);
  }

  /** The server ends a player's old session before it welcomes the new one. */
  #isReplacedByOwnJoin({ reason }: { reason: string }): boolean {
    return reason === 'replaced' && this.#pendingJoin !== undefined;
  }

  #emitState(): void {
    const waiting = this.#pendingJoin?.isQueued ? 'queued' : 'joining';
    const seated = this.#session?.isResuming ? 'resuming' : 'seated';
    const state = this.#activeSession ? seated : this.#pendingJoin ? waiting : 'lobby';
    if (state !== this.#state) this.#handlers.emit('state', (this.#state = state));
  }
}
