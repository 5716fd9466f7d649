export { addressMatcher, authority, isLoopback, plainAddress, type Origin } from './addresses.js';
export { Budget } from './budget.js';
export { followCertificate } from './certificate.js';
export { Listener } from './listener.js';
export { Pacer } from './pacer.js';
export { Quota, RateLimit, requestRate } from './per-address.js';
export { netLimits, netSettings, portNumber, type NetConfig } from './settings.js';
