export { Calendar } from './data/calendar.js';
export { defineEvent, defineFeature, type Feature, type PlayerEvent } from './feature.js';
export { playerOperations } from './operations.js';
export { Players } from './players.js';
export type { Credentials, FeatureHooks, Guard, Player, PlayerRule } from './players.js';
export { playersPlugin } from './plugin.js';
export { RedPoints } from './red-points.js';
export { playersLimits, playersSettings, type PlayersConfig } from './settings.js';
