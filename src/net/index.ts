export { AddressLimits, createAddressLimits, overLimit, TOO_FAST, TOO_MANY_CONNECTIONS } from './address-limits.js';
export {
  addressMatcher,
  authority,
  isLoopback,
  isWildcard,
  localUrl,
  plainAddress,
  subscriberOf,
  type ClientAddress,
} from './addresses.js';
export { Budget } from './budget.js';
export { followCertificate } from './certificate.js';
export { ignoreErrors, Listener } from './listener.js';
export { RefusedSockets } from './refused-sockets.js';
export { Pacer } from './pacer.js';
export { Quota, type RateLimit } from './per-address.js';
export { formatRange, parseRange, RangeTree } from './ranges.js';
export { netLimits, netSettings, portNumber, type NetConfig } from './settings.js';
export { Workers, type RestartStatus, type SocketTaker, type UsageTeller } from './workers.js';
