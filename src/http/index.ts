export type { Caller } from './callers.js';
export { failureOf, NotServing, reject } from './failures.js';
export { redirectToFolder } from './folder-redirect.js';
export { Http, type Post, type Route } from './http.js';
export { httpPlugin } from './plugin.js';
export { takingRequests } from './requests-under-way.js';
export { sendFile } from './send-file.js';
export { httpSettings } from './settings.js';
