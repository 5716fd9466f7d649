export * from './declined.js';
export * from './delay-line.js';
export * from './errors.js';
export * from './lobby.js';
export * from './notices.js';
export * from './suggest.js';
export * from './ticket-line.js';
export * from './websocket.js';
