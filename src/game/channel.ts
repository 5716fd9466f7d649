import type { Connection, Pass, SessionHost } from '../admission/index.js';
import { requirePacket, type Packet } from '../packets/index.js';
import { RealmgateError, type CloseReason, type Refusal } from '../wire/index.js';
import type { GameDeps } from './deps.js';
import { EndedSessions } from './ended-sessions.js';
import type { Audience, Channel } from './game.js';
import { WrapperGuard } from './wrapper-guard.js';
import { Groups } from './groups.js';
import { Outbox } from './outbox.js';
import type { ProtocolPair } from './protocols/protocols.js';
import { Resumable } from './resumable.js';
import { LiveSession } from './session.js';
import type { ChannelConfig } from './settings.js';

/** Starts and ends a channel's sessions, and routes the frames that they send. */
export class LiveChannel implements Channel, SessionHost {
  readonly id: string;
  readonly host: string;
  readonly hasOpenPort: boolean;
  port = 0;
  readonly framings: Channel['framings'];
  readonly sessions = new Map<number, LiveSession>();
  readonly protocol: ProtocolPair;
  readonly outbox: Outbox;
  readonly groups = new Groups<LiveSession>();
  readonly ended: EndedSessions;
  readonly close: Channel['close'];
  /** Everyone is leaving, so nobody needs to hear who has left. */
  isEmptying = false;
  readonly #deps: GameDeps;
  readonly #relays: boolean;
  /** By ticket. */
  readonly #resumables = new Map<string, LiveSession>();
  /** No id below this is free. */
  #lowestFree = 1;
  #hasExplainedRelay = false;

  constructor(config: ChannelConfig, protocol: ProtocolPair, deps: GameDeps, close: Channel['close']) {
    this.id = config.id;
    this.host = config.host;
    this.hasOpenPort = config.admission === 'open';
    this.protocol = protocol;
    this.framings = { in: protocol.in.framing.name, out: protocol.out.framing.name };
    this.outbox = new Outbox(deps.pacer, deps.queued);
    this.ended = new EndedSessions(deps.limits.resume_seconds);
    this.close = close;
    this.#deps = deps;
    this.#relays = config.relay;
  }

  startSession(pass: Pass, connection: Connection): boolean {
    const { handlers, limits, sessions } = this.#deps;
    const stream = pass.applicant.request.resumable ? new Resumable(connection, pass, limits) : undefined;
    const wrapped = this.#wrap(stream ?? connection, pass);
    // A cipher that failed must not leave the connection in the clear.
    if (!wrapped) return false;

    while (this.sessions.has(this.#lowestFree)) this.#lowestFree++;
    const session = new LiveSession(this.#lowestFree, this, pass, wrapped, stream, this.#deps);
    this.sessions.set(session.id, session);
    sessions.set(session.key, session);
    if (stream) this.#resumables.set(pass.ticket, session);
    if (!session.isRestricted) this.outbox.add(session.mailbox);
    pass.onEnd((reason, message) => this.#endSession(session, reason, message));
    try {
      wrapped.open({ status: 1, session: session.id }, session);
    } catch (err) {
      this.#deps.warn({ err, channel: this.id }, 'A protocol or a wrapper failed while opening a session');
      return false;
    }
    handlers.join(session);
    return true;
  }

  resumeSession(ticket: string, connection: Connection, received: number): Refusal | undefined {
    const session = this.#resumables.get(ticket) ?? this.ended.get(ticket)?.session;
    return session?.resume(connection, received) ? undefined : this.ended.refusalFor(ticket);
  }

  route(frame: Uint8Array, from: LiveSession): void {
    const { handlers } = this.#deps;
    const route = this.protocol.in.route?.(frame, from.id) ?? 'server';
    if (route === 'nowhere') return;
    if (route === 'ping') return from.post(frame);
    if (route === 'call') return this.#deps.calls.receive(frame, from, handlers.allow(frame, from));
    if (route === 'receipt') return from.takeReceipt(frame);
    if (route === 'drawnTime') return from.takeDrawnTime(frame);
    if (handlers.allow(frame, from)) {
      const isForServer = route === 'server' || route === 'goodbye';
      if (!isForServer && this.#mayRelay(frame, from)) this.#relay(frame, from, route);
      if (isForServer || route === 'all') handlers.handle(frame, from, this.protocol.in);
    }
    if (route === 'goodbye' && !from.activeTransfer?.confirm()) from.close('left');
  }

  members(group: string): ReadonlySet<LiveSession> {
    return this.groups.membersOf(group);
  }

  broadcast<In>(packet: Packet<In>, value: In, audience?: Audience): void {
    this.post(this.encode(packet, value), audience);
  }

  broadcastFrame(frame: Uint8Array, audience?: Audience): void {
    this.post(Buffer.from(frame), audience);
  }

  flush(): void {
    this.outbox.flush();
  }

  batch(send: () => void): void {
    this.outbox.batch(send);
  }

  /** Queues a frame that nobody will change. */
  post(frame: Uint8Array, { group, except }: Audience = {}): void {
    if (except && !(except instanceof LiveSession))
      throw new RealmgateError('plugin', '`except` takes a session, and not its id or its player.');
    if (group === undefined) return this.outbox.broadcast(frame, except?.channel === this ? except.mailbox : undefined);
    for (const member of this.groups.membersOf(group))
      if (member !== except && !member.isRestricted) member.post(frame);
  }

  encode<In>(packet: Packet<In>, value: In, to?: number): Uint8Array {
    if (packet.framing !== this.framings.out) {
      requirePacket(packet);
      const message = `${packet.name} is a ${packet.framing} packet, and channel "${this.id}" writes ${this.framings.out}.`;
      throw new RealmgateError('packet', message);
    }
    this.#deps.packets.learn(packet);
    const frame = packet.encode(value);
    this.protocol.out.address?.(frame, to);
    return frame;
  }

  #wrap(connection: Connection, pass: Pass): Connection | undefined {
    const { handlers, warn } = this.#deps;
    if (handlers.wrappers.size === 0) return connection;
    let wrapped: Connection | undefined = new WrapperGuard(connection, (err) => {
      warn({ err, channel: this.id }, "A plugin's wrapper failed");
      pass.end('protocol', 'The server could not read what you sent.');
    });
    for (const wrap of handlers.wrappers) wrapped &&= wrap(wrapped, this);
    return wrapped;
  }

  #mayRelay(frame: Uint8Array, from: LiveSession): boolean {
    if (this.#relays) return !from.isRestricted && !this.#deps.packets.isServers(this.framings.in, frame);
    if (!this.#hasExplainedRelay) this.#explainRelay();
    return false;
  }

  /** Once for a channel, and once for all the rooms of a kind. */
  #explainRelay(): void {
    const { directory, kindsWarnedOfRelay, log } = this.#deps;
    this.#hasExplainedRelay = true;
    const kind = directory.channel(this.id)?.kind;
    if (kind && kindsWarnedOfRelay.has(kind)) return;
    if (kind) kindsWarnedOfRelay.add(kind);
    log.warn({ channel: this.id, kind }, 'Dropped a frame for other clients. Set `relay: true` to pass them on.');
  }

  #relay(frame: Uint8Array, from: LiveSession, route: 'all' | 'others' | number): void {
    if (typeof route !== 'number') return this.outbox.broadcast(frame, route === 'others' ? from.mailbox : undefined);
    const recipient = this.sessions.get(route);
    if (recipient?.isRestricted === false) recipient.post(frame);
  }

  #endSession(session: LiveSession, reason: CloseReason, message: string): void {
    try {
      session.sayGoodbye(reason, message);
    } catch (err) {
      this.#deps.warn({ err, channel: this.id }, 'A protocol or a wrapper failed while closing a session');
    }
    this.outbox.remove(session.mailbox);
    this.sessions.delete(session.id);
    this.#deps.sessions.delete(session.key);
    const isEndedByServer = reason !== 'left' && reason !== 'dropped';
    if (this.#resumables.delete(session.ticket) && isEndedByServer) this.ended.add(session, { reason, message });
    this.#lowestFree = Math.min(this.#lowestFree, session.id);
    const left = this.isEmptying || session.isRestricted ? undefined : this.protocol.out.left?.(session.id);
    if (left) this.outbox.broadcast(left);
    this.#deps.handlers.leave(session, reason);
    this.groups.deleteEverywhere(session);
  }
}
