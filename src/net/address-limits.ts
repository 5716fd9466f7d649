import type { Logger } from 'pino';
import { defineService, throttledLog, type ThrottledLog } from '../plugins/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { ClientAddress } from './addresses.js';
import { Quota, RateLimit } from './per-address.js';
import type { NetConfig } from './settings.js';
import type { SharedLimit } from './shared-limit.js';
import type { Workers } from './workers.js';

const BURST_SECONDS = 4;

/** Makes the limits on addresses. Each counts and logs its own refusals, under the `key` of `limits` that sets it. */
export interface AddressLimits {
  quota(key: string, most: number): Quota;
  rate(key: string, perSecond: number, burst: number): RateLimit;
  /** A new count by `requests_per_second`. */
  requestRate(): RateLimit;
  /** How often they have refused, by key. */
  readonly refusals: ReadonlyMap<string, number>;
}

export const AddressLimits = defineService<AddressLimits>('address-limits');

/** What a client is told of a limit on its address. */
export const overLimit = (limit: string, message: string): Refusal => ({ ...refuse('limit', message), limit });

export const TOO_FAST = overLimit('requests_per_second', 'Too many requests from your address. Try again shortly.');
export const TOO_MANY_CONNECTIONS = overLimit(
  'connections_per_address',
  'Too many connections from your address. Try again shortly.',
);

const adviceOn = (key: string, { forwarded }: ClientAddress) =>
  forwarded
    ? `Refused a forwarded request by limits.${key}. All clients of a proxy count as one address, unless the proxy ` +
      'is in trust_proxy and sends X-Forwarded-For'
    : `Refused a client by a limit on its address. If many players share that address, raise limits.${key}`;

/** Gives the limits of each plugin, by its name. In a worker, they count what an address does in the others too. */
export function createAddressLimits(
  { requests_per_second }: NetConfig['limits'],
  log: Logger,
  workers?: Workers,
): (plugin: string) => AddressLimits {
  const refusals = new Map<string, number>();
  // One for each key, so that a flood past one limit does not hide that players are hitting another.
  const logs = new Map<string, ThrottledLog>();
  const reporter = (key: string) => (client: ClientAddress) => {
    refusals.set(key, (refusals.get(key) ?? 0) + 1);
    const warn = logs.get(key) ?? throttledLog(log, 'warn', 2);
    logs.set(key, warn);
    warn({ address: client.address, limit: key }, adviceOn(key, client));
  };
  return (plugin) => {
    const made = new Map<string, number>();
    // Every worker makes a plugin's limits of one key in the same order.
    function shared(key: string, use: 'held' | 'spent'): SharedLimit | undefined {
      const ordinal = (made.get(key) ?? 0) + 1;
      made.set(key, ordinal);
      const name = `${plugin} ${key} ${ordinal}`;
      return workers && { workers: workers.count, connect: (hear) => workers.shareLimit(name, use, hear) };
    }
    const rate: AddressLimits['rate'] = (key, perSecond, burst) =>
      new RateLimit(perSecond, burst, reporter(key), shared(key, 'spent'));
    return {
      quota: (key, most) => new Quota(most, reporter(key), shared(key, 'held')),
      rate,
      requestRate: () =>
        rate('requests_per_second', requests_per_second, Math.max(1, requests_per_second * BURST_SECONDS)),
      refusals,
    };
  };
}
