export type { Bot, BotScript } from './bot.js';
export type { BotOptions } from './options.js';
export { formatProgress, formatReport } from './report.js';
export { runBots } from './run.js';
export type { BotReport } from './tally.js';
