export { Game, type Answer, type CallHandler, type Channel, type Session } from './game.js';
export { gameOperations } from './operations.js';
export { gamePlugin } from './plugin.js';
export type { Protocol } from './protocols/protocol.js';
export { gameLimits, gameSettings } from './settings.js';
