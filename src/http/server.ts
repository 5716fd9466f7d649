import { createServer, type IncomingMessage, ServerResponse, type Server } from 'node:http';
import { createServer as createTlsServer, Server as TlsServer } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { localUrl, ignoreErrors, Listener, RefusedSockets, plainAddress, TOO_MANY_CONNECTIONS } from '../net/index.js';
import type { AddressLimits, ClientAddress, Quota, Workers } from '../net/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { Callers, IdentifiedRequest, type Caller } from './callers.js';
import { reject } from './failures.js';
import type { Mount } from './http.js';
import { Router } from './router.js';
import type { HttpConfig } from './settings.js';

const LOOPBACK = '127.0.0.1';

/** The same for a socket and for the TLS socket over it. */
const peerOf = ({ remoteAddress, remotePort }: Socket) => `${remoteAddress ?? ''} ${remotePort ?? ''}`;

const pathOf = ({ url = '' }: IncomingMessage) => (url.includes('?') ? url.slice(0, url.indexOf('?')) : url);

export interface HttpServerOptions {
  config: HttpConfig;
  bind: { host: string; port: number };
  /** More names that it answers to. */
  names: string[];
  addressLimits: AddressLimits;
  isStarted: () => boolean;
  /** Rejects if the request has waited too long. */
  whenStarted: (request: IncomingMessage) => Promise<void>;
  logError: ThrottledLog;
}

/** One HTTP port. Every request and upgrade passes the same checks here, whoever then serves it. */
export class HttpServer {
  readonly router: Router;
  readonly mounts = new Map<string, Mount>();
  readonly posts = new Map<string, Required<Mount>['request']>();
  readonly callers: Callers;
  url = '';
  privateUrl?: string;
  readonly #options: HttpServerOptions;
  readonly #sockets: Quota;
  readonly #refused = new RefusedSockets();
  /** The connections that are past the quota, each with what is known of its sender. */
  readonly #overQuota = new Map<string, ClientAddress>();
  readonly #server: Server<typeof IdentifiedRequest>;
  readonly #listener: Listener;
  #workers?: Workers;
  #privatePort?: number;

  constructor(options: HttpServerOptions) {
    const { config, bind, names, logError } = options;
    this.#options = options;
    this.router = new Router(logError);
    this.callers = new Callers(config, bind.host, names);
    this.#sockets = options.addressLimits.quota('connections_per_address', config.limits.connections_per_address);
    const timeout = Math.ceil(config.limits.handshake_seconds * 1000);
    const settings = {
      IncomingMessage: IdentifiedRequest,
      headersTimeout: timeout,
      requestTimeout: 3 * timeout,
      connectionsCheckingInterval: timeout,
    };
    this.#server = config.tls ? createTlsServer({ ...settings, handshakeTimeout: timeout }) : createServer(settings);
    // Longer than a load balancer keeps an idle connection (Google's, 600 s), so that it never reuses one that is closing.
    this.#server.keepAliveTimeout = 620_000;
    this.#listener = new Listener(this.#server, logError);
    this.#server.on('connection', (socket) => this.#count(socket));
    this.#server.on('request', (request, response) =>
      this.#check(request, response, (caller) => {
        if (request.headers.origin !== undefined && applyCors(request, response)) return;
        const post = request.method === 'POST' && this.posts.get(pathOf(request));
        if (post) return post(request, response, caller);
        const mount = this.#mountOf(request, 'request');
        if (mount?.request) mount.request(request, response, caller);
        else this.router.serve(request, response);
      }),
    );
    this.#server.on('upgrade', (request, socket, head) =>
      this.#check(request, ignoreErrors(socket), (caller) => {
        const mount = this.#mountOf(request, 'upgrade');
        if (!mount?.upgrade) throw new RealmgateError('not_found', 'Nothing here takes an upgrade.');
        mount.upgrade(request, socket, head, caller);
      }),
    );
  }

  useCertificate({ cert, key }: { cert: string; key: string }): void {
    if (this.#server instanceof TlsServer) this.#server.setSecureContext({ cert, key });
  }

  /** A worker shares the port with the others, and listens for them alone on loopback. */
  async listen(what: string, workers?: Workers): Promise<void> {
    const { bind, config } = this.#options;
    const isTls = config.tls !== undefined;
    if (!workers) {
      this.url = localUrl(bind.host, await this.#listener.listen(what, bind.host, bind.port), isTls);
      return;
    }
    this.#workers = workers;
    this.#privatePort = await this.#listener.listen(what, LOOPBACK, 0);
    this.privateUrl = localUrl(LOOPBACK, this.#privatePort, isTls);
    this.url = localUrl(bind.host, await this.#listener.share(workers, what, bind.host, bind.port), isTls);
  }

  /** Serves a socket that another worker gave away. */
  adopt(socket: Socket): void {
    this.#server.emit('connection', socket);
  }

  close(): Promise<void> {
    return this.#listener.close();
  }

  /** What workers pass on to each other has been counted where it came in. */
  #isFromWorker(socket: Socket): boolean {
    return (
      this.#privatePort !== undefined && socket.localPort === this.#privatePort && socket.localAddress === LOOPBACK
    );
  }

  #count(socket: Socket): void {
    const address = plainAddress(socket.remoteAddress);
    if (this.callers.isExempt(address) || this.callers.isProxy(address) || this.#isFromWorker(socket)) return;
    const client = { address, exempt: false };
    if (this.#sockets.shareOf(client) >= 1) return this.#holdForRefusal(socket, client);
    this.#sockets.add(client, 1);
    socket.on('close', () => this.#sockets.add(client, -1));
  }

  /** Keeps the socket until its request comes, to answer with the reason and to log whether a proxy sent it. */
  #holdForRefusal(socket: Socket, client: ClientAddress): void {
    const peer = peerOf(socket);
    if (!this.#refused.hold(socket)) return this.#sockets.report(client);
    this.#overQuota.set(peer, client);
    socket.on('close', () => {
      this.#sockets.report(this.#overQuota.get(peer) ?? client);
      this.#overQuota.delete(peer);
    });
  }

  #check(request: IdentifiedRequest, answer: ServerResponse | Duplex, serve: (caller: Caller) => void): void {
    try {
      const { socket } = request;
      const caller = (request.caller = this.callers.identify(request));
      if (this.#isFromWorker(socket)) caller.exempt = true;
      if (this.#overQuota.size > 0 && this.#overQuota.has(peerOf(socket))) return this.#refuse(request, answer, caller);
      // When many clients share an address, their idle keep-alive connections must not use up its quota.
      // Nor may they keep a client at a worker that is about to stop.
      const isLast = this.#sockets.shareOf(caller) > 0.5 || this.#workers?.isRetiring;
      if (isLast && answer instanceof ServerResponse) answer.shouldKeepAlive = false;
      if (!this.#waitsForStart(request, answer)) return serve(caller);
      // If the client has gone meanwhile, a handler would wait forever for its socket to close.
      this.#options
        .whenStarted(request)
        .then(() => (socket.readable ? serve(caller) : void socket.destroy()))
        .catch((error: unknown) => reject(answer, error));
    } catch (error) {
      reject(answer, error);
    }
  }

  #waitsForStart(request: IncomingMessage, answer: ServerResponse | Duplex): boolean {
    if (this.#options.isStarted() || request.url === '/healthz' || request.url === '/readyz') return false;
    return answer instanceof ServerResponse || !this.#mountOf(request, 'upgrade')?.duringStart;
  }

  #refuse(request: IncomingMessage, answer: ServerResponse | Duplex, caller: Caller): void {
    this.#overQuota.set(peerOf(request.socket), caller);
    if (answer instanceof ServerResponse) {
      answer.shouldKeepAlive = false;
      if (request.headers.origin !== undefined && applyCors(request, answer)) return;
    }
    reject(answer, new RealmgateError('limit', TOO_MANY_CONNECTIONS.message));
  }

  /** The longest prefix wins, so that `/lobby/play` does not hide a plugin's `/lobby/players`. */
  #mountOf({ url = '' }: IncomingMessage, kind: 'request' | 'upgrade'): Mount | undefined {
    let longest: string | undefined;
    for (const [prefix, mount] of this.mounts)
      if (mount[kind] && url.startsWith(prefix) && prefix.length > (longest?.length ?? -1)) longest = prefix;
    return longest === undefined ? undefined : this.mounts.get(longest);
  }
}

/** CORS for an origin that has passed its check, the same for Socket.IO and for routes. True if it has answered. */
function applyCors({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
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
