export { isCounter, Meters, type Meter } from './meters.js';
export { statsOperations, type Reading, type Series } from './operations.js';
export { statsPlugin } from './plugin.js';
