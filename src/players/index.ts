export { defineEvent, defineFeature, type Feature, type PlayerEvent, type Upgrade } from './feature.js';
export { playerOperations } from './operations.js';
export { Players } from './players.js';
export type { Credentials, FeatureHooks, Guard, Login, Player, PlayerRule, Verifier } from './players.js';
export { playersPlugin } from './plugin.js';
export { RedPoints } from './red-points.js';
export { playersLimits, playersSettings } from './settings.js';
