import { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { TLSSocket } from 'node:tls';
import proxyAddr from 'proxy-addr';
import { addressMatcher, authority, isLoopback, plainAddress, type ClientAddress } from '../net/index.js';
import { RealmgateError } from '../wire/index.js';
import type { HttpConfig } from './settings.js';

/** Who sent a request. */
export interface Caller extends ClientAddress {
  /** The name or address by which it reached this server, without a port. */
  name: string;
}

/** Java's clients and `curl --http2` offer these with ordinary requests, and expect to be served without them. */
const OPTIONAL_UPGRADE = /^\s*(h2c?|HTTP\/[\d.]+|TLS\/[\d.]+)\s*(,|$)/i;

/** A request that carries its caller. */
export class IdentifiedRequest extends IncomingMessage {
  caller?: Caller;
  /** Only declared, since the base class's constructor sets it. */
  declare private offersUpgrade: boolean | null;

  /** Node reads this to choose between a request and an upgrade. Only from version 24 has it an option for that. */
  get upgrade(): boolean {
    return this.offersUpgrade === true && !OPTIONAL_UPGRADE.test(this.headers.upgrade ?? '');
  }

  set upgrade(isOffered: boolean | null) {
    this.offersUpgrade = isOffered;
  }
}

export function callerOf(request: IncomingMessage): Caller {
  if (request instanceof IdentifiedRequest && request.caller) return request.caller;
  throw new RealmgateError('invalid', 'This request did not come through the listener.');
}

const AUTHORITY = /^(?:\[([\da-f:.]{2,45})\]|([\w.-]{1,254}))(?::\d+)?$/;
const nameIn = (text: string) => {
  const [, ipv6, name] = AUTHORITY.exec(text) ?? [];
  return ipv6 ?? name;
};
const authorityIn = (origin: string) => origin.slice(origin.indexOf('//') + 2);
/** Each proxy of a chain adds its own value after that of the one which the client reached. */
const firstValueOf = (header: string | string[] | undefined) => header?.toString().split(',')[0]?.trim();
const PATH_PREFIX = /^(\/[\w.~%-]+)+\/?$/;

/** Works out who is calling, and turns away web pages that have no business here. */
export class Callers {
  readonly isProxy: (address: string) => boolean;
  readonly isExempt: (address: string) => boolean;
  readonly #origins: Set<string>;
  /** Set for a loopback listener, which a web page could otherwise reach under a name of its own (DNS rebinding). */
  readonly #knownNames?: Set<string | undefined>;

  constructor(config: HttpConfig, boundHost: string, names: string[]) {
    this.isProxy = addressMatcher(config.trust_proxy);
    this.isExempt = addressMatcher(config.limits.exempt);
    this.#origins = new Set(config.origins);
    if (!isLoopback(boundHost)) return;
    const originNames = config.origins.map((origin) => nameIn(authorityIn(origin)));
    this.#knownNames = new Set([...config.listen.names, ...originNames, ...names.map((name) => name.toLowerCase())]);
  }

  /** Throws if the request may not be served. */
  identify(request: IncomingMessage): Caller {
    const { headers, socket } = request;
    const peer = plainAddress(socket.remoteAddress);
    const isForwarded = 'x-forwarded-for' in headers || 'forwarded' in headers || 'x-real-ip' in headers;
    const isProxied = isForwarded && this.isProxy(peer);

    const host = headers.host?.toLowerCase() ?? 'localhost';
    const forwardedHost = isProxied ? firstValueOf(headers['x-forwarded-host']) : undefined;
    const reached = forwardedHost?.toLowerCase() ?? host;
    const name = nameIn(reached);
    if (name === undefined) throw new RealmgateError('invalid', 'The Host header is not a name or an address.');
    this.#checkName(reached === host ? name : (nameIn(host) ?? host));
    this.#checkOrigin(headers.origin?.toLowerCase(), reached);

    const address = isProxied ? this.#forwardedAddress(request, peer) : peer;
    if (!isForwarded) return { address, exempt: this.isExempt(peer), name };
    return { address, exempt: false, name, ...(address === peer && { forwarded: true }) };
  }

  /** The URL by which the client reached this server, ending in a slash. Only a trusted proxy's headers count. */
  gatewayUrlOf({ headers, socket }: IncomingMessage): string {
    const isFromProxy = this.isProxy(plainAddress(socket.remoteAddress));
    const forwarded = (name: string) => (isFromProxy ? firstValueOf(headers[`x-forwarded-${name}`]) : undefined);
    const scheme = forwarded('proto');
    const isSecure = scheme ? /^(https|wss)$/i.test(scheme) : socket instanceof TLSSocket;
    const isUsable = (host = '') => AUTHORITY.test(host.toLowerCase()) && URL.canParse(`http://${host}`);
    const host =
      [forwarded('host'), headers.host].find(isUsable) ??
      authority(plainAddress(socket.localAddress), socket.localPort ?? 0);
    const prefix = forwarded('prefix') ?? '';
    return `${isSecure ? 'https' : 'http'}://${host}${PATH_PREFIX.test(prefix) ? prefix.replace(/\/$/, '') : ''}/`;
  }

  #forwardedAddress(request: IncomingMessage, peer: string): string {
    const forwarded = proxyAddr(request, (hop) => this.isProxy(plainAddress(hop)));
    // Some load balancers add the client's port.
    const address = plainAddress(isIP(forwarded) ? forwarded : nameIn(forwarded));
    return isIP(address) ? address : peer;
  }

  #checkName(name: string): void {
    if (!this.#knownNames || this.#knownNames.has(name) || isIP(name) || /(^|\.)localhost$/.test(name)) return;
    throw new RealmgateError('forbidden', `This server does not know the name "${name}". Add it to listen.names.`);
  }

  #checkOrigin(origin: string | undefined, reached: string): void {
    if (origin === undefined || this.#origins.has('*') || this.#origins.has(origin)) return;
    if (origin.includes('//') && authorityIn(origin) === reached) return;
    throw new RealmgateError('forbidden', `Pages from ${origin} may not use this server. Add it to origins.`);
  }
}
