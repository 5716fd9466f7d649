export { isCounter, Meters, type Meter } from './meters.js';
export { statsOperations, type Reading } from './operations.js';
export { statsPlugin } from './plugin.js';
