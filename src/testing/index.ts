export { formatProgress, formatReport, runBots } from './bots/index.js';
export type { Bot, BotOptions, BotReport, BotScript } from './bots/index.js';
export { FailingStore } from './failing-store.js';
export { storeSuite } from './store-suite.js';
export { TestClient } from './test-client.js';
export { startGame, type TestGame } from './test-game.js';
export { MemoryStore } from '../store/index.js';
