import { isIP, isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import proxyAddr from 'proxy-addr';

/** Where a client is, and whether per-address limits spare it. */
export interface ClientAddress {
  address: string;
  exempt: boolean;
  /** The request was forwarded and its client's address was not taken from it, so `address` may be a proxy's. */
  forwarded?: true;
}

/** An IPv4 address as itself, also when a dual-stack socket or proxy gives it as `::ffff:a.b.c.d`, or that in hex. */
export function plainAddress(address = ''): string {
  if (address.startsWith('::ffff:') && isIPv4(address.slice(7))) return address.slice(7);
  return /^[0:]+:ffff:[^%]+$/i.test(address) && isIPv6(address) ? ipaddr.process(address).toString() : address;
}

/** Tests addresses against a list of addresses, ranges and the names that Express knows, such as `loopback`. */
export function addressMatcher(ranges: string[]): (address: string) => boolean {
  if (ranges.length === 0) return () => false;
  const matches = proxyAddr.compile(ranges);
  // Parsing is slow beside a join, and behind a proxy the same address is asked about again and again.
  let last = { address: '', matched: false };
  return (address) => {
    if (address !== last.address) last = { address, matched: isIP(address) !== 0 && matches(address, 0) };
    return last.matched;
  };
}

/** What a per-address limit counts by. One IPv6 subscriber has a whole /64. */
export const subscriberOf = (address: string): string =>
  isIPv6(address) ? ipaddr.IPv6.parse(address.replace(/%.*/, '')).parts.slice(0, 4).join(':') : address;

export const isLoopback = (name: string): boolean =>
  name === 'localhost' || name === '::1' || (name.startsWith('127.') && isIPv4(name));

/** An address and a port as a URL writes them. */
export const authority = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** Whether listening on this host means listening on every address. */
export const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';

/** Where this machine reaches a listener. One on `::` takes IPv4 too, and a container may have no `::1`. */
export const localUrl = (host: string, port: number, isTls: boolean): string =>
  `${isTls ? 'https' : 'http'}://${authority(isWildcard(host) ? '127.0.0.1' : host, port)}`;
