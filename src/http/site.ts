import { createServer, type IncomingMessage, ServerResponse, type Server } from 'node:http';
import { createServer as createTlsServer, Server as TlsServer } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import {
  authority,
  ignoreErrors,
  Listener,
  Overflow,
  plainAddress,
  TOO_MANY_CONNECTIONS,
  Turnstile,
} from '../net/index.js';
import type { AddressLimits, Origin, Quota } from '../net/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { Callers, VettedRequest, type Caller } from './callers.js';
import { reject } from './failures.js';
import type { Mount } from './http.js';
import { Router } from './router.js';
import type { HttpConfig } from './settings.js';

const ANY_ADDRESS: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** The same for a socket and for the TLS socket over it. */
const peerOf = ({ remoteAddress, remotePort }: Socket) => `${remoteAddress ?? ''} ${remotePort ?? ''}`;

export interface SiteOptions {
  config: HttpConfig;
  bind: { host: string; port: number };
  /** More names that it answers to. */
  names: string[];
  addressLimits: AddressLimits;
  /** Gives a promise while the request has to wait for the start, which rejects if it waited too long. */
  whenStarted: (request: IncomingMessage) => Promise<void> | undefined;
  logError: ThrottledLog;
}

/** One HTTP port. Every request and upgrade passes the same checks here, whoever then serves it. */
export class Site {
  readonly router: Router;
  readonly mounts = new Map<string, Mount>();
  url = '';
  readonly #options: SiteOptions;
  readonly #callers: Callers;
  readonly #sockets: Quota;
  readonly #overflow = new Overflow();
  /** The connections that are past the quota, each with what is known of its sender. */
  readonly #surplus = new Map<string, Origin>();
  readonly #server: Server<typeof VettedRequest>;
  readonly #listener: Listener;
  readonly #turnstile = new Turnstile();

  constructor(options: SiteOptions) {
    const { config, bind, names, logError } = options;
    this.#options = options;
    this.router = new Router(logError);
    this.#callers = new Callers(config, bind.host, names);
    this.#sockets = options.addressLimits.quota('connections_per_address', config.limits.connections_per_address);
    const patience = Math.ceil(config.limits.handshake_seconds * 1000);
    const settings = {
      IncomingMessage: VettedRequest,
      headersTimeout: patience,
      requestTimeout: 3 * patience,
      connectionsCheckingInterval: patience,
    };
    this.#server = config.tls ? createTlsServer({ ...settings, handshakeTimeout: patience }) : createServer(settings);
    // Longer than a load balancer keeps an idle connection, so that it never reuses one that is closing.
    this.#server.keepAliveTimeout = 72_000;
    this.#listener = new Listener(this.#server, logError);
    this.#server.on('connection', (socket) => this.#count(socket));
    this.#server.on('request', (request, response) =>
      this.#vet(request, response, (caller) => {
        if (request.headers.origin !== undefined && allowPage(request, response)) return;
        const mount = this.#mountOf(request);
        if (mount?.request) mount.request(request, response, caller);
        else this.router.serve(request, response);
      }),
    );
    this.#server.on('upgrade', (request, socket, head) =>
      this.#vet(request, ignoreErrors(socket), (caller) => {
        const mount = this.#mountOf(request);
        if (!mount?.upgrade) throw new RealmgateError('not_found', 'Nothing here takes an upgrade.');
        mount.upgrade(request, socket, head, caller);
      }),
    );
  }

  useCertificate({ cert, key }: { cert: string; key: string }): void {
    if (this.#server instanceof TlsServer) this.#server.setSecureContext({ cert, key });
  }

  async listen(what: string): Promise<void> {
    const { bind, config } = this.#options;
    const port = await this.#listener.listen(what, bind.host, bind.port);
    this.url = `${config.tls ? 'https' : 'http'}://${authority(ANY_ADDRESS[bind.host] ?? bind.host, port)}`;
  }

  close(): Promise<void> {
    return this.#listener.close();
  }

  #count(socket: Socket): void {
    const address = plainAddress(socket.remoteAddress);
    if (this.#callers.isExempt(address) || this.#callers.isProxy(address)) return;
    const origin = { address, exempt: false };
    if (this.#sockets.shareOf(origin) >= 1) return this.#turnAway(socket, origin);
    this.#sockets.add(origin, 1);
    socket.on('close', () => this.#sockets.add(origin, -1));
  }

  /** Waits for the request, which gets the reason as its answer, and which shows whether a proxy sent it. */
  #turnAway(socket: Socket, origin: Origin): void {
    const peer = peerOf(socket);
    if (!this.#overflow.hold(socket)) return this.#sockets.report(origin);
    this.#surplus.set(peer, origin);
    socket.on('close', () => {
      this.#sockets.report(this.#surplus.get(peer) ?? origin);
      this.#surplus.delete(peer);
    });
  }

  #vet(request: VettedRequest, answer: ServerResponse | Duplex, serve: (caller: Caller) => void): void {
    try {
      const { socket } = request;
      const caller = (request.caller = this.#callers.identify(request));
      if (this.#surplus.size > 0 && this.#surplus.has(peerOf(socket))) return this.#refuse(request, answer, caller);
      // A crowd's idle connections must leave room for its sockets.
      if (answer instanceof ServerResponse && this.#sockets.shareOf(caller) > 0.5) answer.shouldKeepAlive = false;
      const isNewcomer = socket.bytesWritten === 0;
      const wait = this.#options.whenStarted(request) ?? (isNewcomer ? this.#turnstile.wait() : undefined);
      if (!wait) return serve(caller);
      // Whoever served a client that has gone meanwhile would never hear of its going.
      wait
        .then(() => (socket.readable ? serve(caller) : void socket.destroy()))
        .catch((error: unknown) => reject(answer, error));
    } catch (error) {
      reject(answer, error);
    }
  }

  #refuse(request: IncomingMessage, answer: ServerResponse | Duplex, caller: Caller): void {
    this.#surplus.set(peerOf(request.socket), caller);
    if (answer instanceof ServerResponse) {
      answer.shouldKeepAlive = false;
      if (request.headers.origin !== undefined && allowPage(request, answer)) return;
    }
    reject(answer, new RealmgateError('limit', TOO_MANY_CONNECTIONS.message));
  }

  #mountOf({ url = '' }: IncomingMessage): Mount | undefined {
    for (const [prefix, mount] of this.mounts) if (url.startsWith(prefix)) return mount;
    return undefined;
  }
}

/** CORS for an origin that has passed its check, the same for Socket.IO and for routes. True if it has answered. */
function allowPage({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  response.setHeader('access-control-allow-origin', headers.origin ?? '');
  // Socket.IO 1.x and 2.x poll with credentials. No route reads cookies.
  response.setHeader('access-control-allow-credentials', 'true');
  response.setHeader('vary', 'Origin');
  if (method !== 'OPTIONS') return false;
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, PUT, PATCH, DELETE',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
  return true;
}
