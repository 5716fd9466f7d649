export { partiesModule } from './module.js';
export { Parties, type Party } from './parties.js';
export { partyLimits } from './settings.js';
