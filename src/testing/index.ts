export * from './bots/index.js';
