export type { Caller } from './callers.js';
export { failureOf, reject } from './failures.js';
export { Http, type Mount, type Route } from './http.js';
export { httpPlugin } from './plugin.js';
export { httpLimits, httpSettings, type HttpConfig } from './settings.js';
