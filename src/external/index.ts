export { externalPlugin } from './plugin.js';
