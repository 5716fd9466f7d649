export { addressMatcher, authority, isLoopback, plainAddress, type Origin } from './addresses.js';
export { Budget } from './budget.js';
export { followCertificate } from './certificate.js';
export { ignoreErrors, Listener } from './listener.js';
export { Pacer } from './pacer.js';
export { Quota, RateLimit, requestRate } from './per-address.js';
export { Turnstile } from './turnstile.js';
export { netLimits, netSettings, portNumber, type NetConfig } from './settings.js';
