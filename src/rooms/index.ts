export { standInRow } from './ids.js';
export { parseRoomQuery, RoomRouting, type RoomJoins } from './joins.js';
export { roomsModule } from './module.js';
export { roomOperations } from './operations.js';
export { LiveRoom } from './room.js';
export { Rooms, type Room, type RoomAccess, type RoomOpening } from './rooms.js';
export { roomLimits, roomSettings, type RoomKindConfig } from './settings.js';
