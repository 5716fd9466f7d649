export { bytesOfFile, Capture } from './capture.js';
export { CaptureInspector } from './capture-inspector.js';
export { EntityFrames, type LinkedFrame } from './entities.js';
export { parseHex } from './hex.js';
export { inspectFrame } from './inspect.js';
export type * from './inspection.js';
export * from './legend.js';
export * from './tables.js';
export * from './template.js';
