export { Game, type Answer, type CallHandler, type Channel, type Session } from './game.js';
export { gameOperations } from './operations.js';
export { gamePlugin } from './plugin.js';
export type { Protocol } from './protocols/protocol.js';
export { RoomChannels } from './room-channels.js';
export { channelConfig, gameLimits, gameSettings, type ChannelConfig } from './settings.js';
export { HandOver, type HandedChannel } from './hand-over.js';
export { LiveSession } from './session.js';
