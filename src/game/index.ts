export { Game, type Audience, type Channel, type Session, type Traffic } from './game.js';
export { gameOperations } from './operations.js';
export { gamePlugin } from './plugin.js';
export type { Protocol, ProtocolFactory, Route } from './protocols/protocol.js';
export { gameLimits, gameSettings, type ChannelConfig, type GameConfig } from './settings.js';
