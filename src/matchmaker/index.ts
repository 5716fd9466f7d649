export { MatchRouting, type MatchJoins } from './joins.js';
export { Matchmaker } from './matchmaker.js';
export type { Match, MatchApplicant, MatchMode, MatchPlayer, Trait } from './matchmaker.js';
export { matchmakerModule } from './module.js';
export { matchOperations } from './operations.js';
export type { MatchGrant } from './requests.js';
export { matchLimits } from './settings.js';
