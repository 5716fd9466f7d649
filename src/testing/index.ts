export * from './bots/index.js';
export * from './failing-store.js';
export { storeSuite, type StoreCase } from './store-suite.js';
export { TestClient } from './test-client.js';
export { startGame, type LogLine, type TestGame } from './test-game.js';
export { MemoryStore } from '../store/index.js';
