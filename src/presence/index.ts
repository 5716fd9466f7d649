export { GroupTransfers, type GroupMember } from './group-transfers.js';
export { Presence, type Whereabouts } from './presence.js';
