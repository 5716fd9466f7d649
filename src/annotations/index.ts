export { declaresPackets } from './code.js';
export { readAnnotations } from './read.js';
export type { Source } from './source.js';
