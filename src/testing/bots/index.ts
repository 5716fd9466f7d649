export type { Behaviour, Bot, BotScript } from './bot.js';
export type { BotOptions } from './options.js';
export { formatProgress, formatReport } from './report.js';
export { runBots } from './run.js';
export type { BotReport, Latency } from './tally.js';
