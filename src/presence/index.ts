export { GroupTransfers, type GroupMember } from './group-transfers.js';
export { presenceModule } from './module.js';
export { Presence, type Whereabouts } from './presence.js';
export { OnlinePlayers } from './online-players.js';
export { playerIdOf } from './service.js';
