export type { Caller } from './callers.js';
export { failureOf, reject } from './failures.js';
export { Http, type Route } from './http.js';
export { httpPlugin } from './plugin.js';
export { httpSettings } from './settings.js';
