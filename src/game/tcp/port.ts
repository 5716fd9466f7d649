import { createServer, type Socket } from 'node:net';
import { TLSSocket, type SecureContext } from 'node:tls';
import { UNAVAILABLE, type Admission, type ChannelAdmission } from '../../admission/index.js';
import { ignoreErrors, Listener, plainAddress, TOO_FAST, TOO_MANY_CONNECTIONS } from '../../net/index.js';
import type { ClientAddress, RefusedSockets, Quota, RateLimit } from '../../net/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { NO_TICKET_LINE, writeTicketAnswer, type Refusal, type Seated, type TicketLine } from '../../wire/index.js';
import type { Protocol } from '../protocols/protocol.js';
import type { ChannelConfig, GameLimits } from '../settings.js';
import { hangUp, TcpConnection } from './connection.js';
import { parseTicketLine, readPreamble } from './preamble.js';
import { parseProxyHeader } from './proxy-header.js';

/** What the TCP ports of one process share. */
export interface PortDeps {
  limits: GameLimits;
  isExempt(address: string): boolean;
  isProxy(address: string): boolean;
  /** Sockets that have no seat yet. */
  unseated: Quota;
  connectionRate: RateLimit;
  refused: RefusedSockets;
  secureContext?: SecureContext;
  admission: Pick<Admission, 'checkAddress' | 'countRefusal'>;
  warn: ThrottledLog;
}

export const answerLine = (answer: Seated | Refusal) => `${writeTicketAnswer(answer)}\n`;

/** `id` names the port in the log. */
export type PortConfig = Pick<ChannelConfig, 'id' | 'tls' | 'proxy_protocol' | 'admission'>;

export const connectionOver = (socket: Socket): TcpConnection => new TcpConnection(socket, answerLine);

/** With `isLocal`, it is a proxy that checks the port's health. */
type Peer = ClientAddress & { isLocal?: boolean };

/** Where a port's clients go. */
export interface PortTarget {
  attach(line: TicketLine, socket: Socket): Promise<Refusal | undefined>;
  attachWithoutTicket?: ChannelAdmission['attachWithoutTicket'];
}

/** The TCP port of a channel, or of the rooms. It takes a socket from its first byte to admission. */
export class TcpPort {
  /** Set once it has a channel to serve. */
  target?: PortTarget;
  readonly listener: Listener;
  readonly #config: PortConfig;
  readonly #protocol: Pick<Protocol, 'greet'>;
  readonly #deps: PortDeps;

  constructor(config: PortConfig, protocol: Pick<Protocol, 'greet'>, deps: PortDeps) {
    this.#config = config;
    this.#protocol = protocol;
    this.#deps = deps;
    const server = createServer({ noDelay: true }, (socket) => {
      // Not an option of the server, since a worker's parent may have accepted it.
      socket.setKeepAlive(true, deps.limits.dead_peer_seconds * 1000);
      this.#accept(ignoreErrors(socket)).catch((err: unknown) => {
        deps.warn({ err, channel: config.id }, 'A protocol or a wrapper failed while seating a client');
        socket.destroy();
      });
    });
    this.listener = new Listener(server, deps.warn);
  }

  async #accept(plain: Socket): Promise<void> {
    const { limits, unseated, refused, admission, secureContext } = this.#deps;
    const handshakeTimer = setTimeout(() => plain.destroy(), limits.handshake_seconds * 1000).unref();
    const client = this.#config.proxy_protocol ? await this.#proxiedAddress(plain) : this.#directAddress(plain);
    if (!client) return void plain.destroy();
    const overLimit = this.#checkAddress(client);
    if (overLimit) admission.countRefusal(overLimit);
    if (overLimit && !refused.hold(plain)) return;
    const socket = this.#config.tls ? ignoreErrors(new TLSSocket(plain, { isServer: true, secureContext })) : plain;
    if (overLimit) return this.#refuse(socket, overLimit);

    unseated.add(client, 1);
    let refusal;
    try {
      if (this.#config.admission === 'open') refusal = await this.#admitOpenly(socket, client, handshakeTimer);
      else {
        const line = await readPreamble(socket, parseTicketLine);
        clearTimeout(handshakeTimer);
        refusal = line ? await (this.target?.attach(line, socket) ?? UNAVAILABLE) : NO_TICKET_LINE;
      }
    } finally {
      unseated.add(client, -1);
    }
    if (refusal === undefined || socket.destroyed) return;
    admission.countRefusal(refusal);
    // It counts until it has gone, or refused sockets that never close would pile up.
    unseated.add(client, 1);
    socket.once('close', () => unseated.add(client, -1));
    this.#refuse(socket, refusal);
  }

  #checkAddress(client: ClientAddress): Refusal | undefined {
    const { unseated, connectionRate, admission } = this.#deps;
    if (!unseated.allows(client)) return TOO_MANY_CONNECTIONS;
    return connectionRate.take(client) ? admission.checkAddress(client.address) : TOO_FAST;
  }

  #refuse(socket: Socket, refusal: Refusal): void {
    hangUp(socket, this.#config.admission === 'open' ? this.#protocol.greet?.(undefined) : answerLine(refusal));
  }

  #directAddress(socket: Socket): Peer {
    const address = plainAddress(socket.remoteAddress);
    return { address, exempt: this.#deps.isExempt(address) };
  }

  async #proxiedAddress(socket: Socket): Promise<Peer | undefined> {
    const peer = plainAddress(socket.remoteAddress);
    const source = this.#deps.isProxy(peer) ? await readPreamble(socket, parseProxyHeader) : undefined;
    if (source) return { address: plainAddress(source.address ?? peer), exempt: false, isLocal: source.isLocal };
    const message = 'Closed a connection that is not from trust_proxy, or has no PROXY header';
    if (!socket.destroyed) this.#deps.warn({ channel: this.#config.id, address: peer }, message);
    return undefined;
  }

  async #admitOpenly(socket: Socket, client: Peer, handshakeTimer: NodeJS.Timeout): Promise<Refusal | undefined> {
    if (socket instanceof TLSSocket)
      await new Promise((resolve) => socket.once('secure', resolve).once('close', resolve));
    clearTimeout(handshakeTimer);
    if (client.isLocal) return void hangUp(socket);
    if (!this.target?.attachWithoutTicket) return UNAVAILABLE;
    const connection = new TcpConnection(socket, ({ session }) => this.#protocol.greet?.(session));
    return this.target.attachWithoutTicket(client, connection);
  }
}
