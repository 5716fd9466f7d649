export { declaresPackets } from './strip.js';
export { readAnnotations } from './read.js';
export type { SourceFile } from './source.js';
