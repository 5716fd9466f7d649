import { networkInterfaces } from 'node:os';
import { authority, isWildcard } from '../../net/index.js';
import type { ClusterConfig } from '../settings.js';

/** The URLs at which other processes may find the listener at `url`, in the order in which to try them. */
export function addressesOf(url: string, { cluster, listen }: ClusterConfig): string[] {
  const { protocol, port } = new URL(url);
  const portNumber = Number(port) || (protocol === 'https:' ? 443 : 80);
  const { advertise } = cluster;
  if (advertise) return [`${protocol}//${advertise}${/:\d+$/.test(advertise) ? '' : `:${portNumber}`}`];
  if (!isWildcard(listen.host)) return [url];
  const outward = Object.values(networkInterfaces())
    .flatMap((addresses = []) => addresses)
    .filter(({ internal, family, scopeid }) => !internal && !scopeid && (family === 'IPv4' || listen.host === '::'));
  // Loopback first: from this machine it is right, and from any other it fails at once.
  return [url, ...outward.map(({ address }) => `${protocol}//${authority(address, portNumber)}`)];
}
