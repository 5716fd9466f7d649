export { Client } from './client.js';
export type { ClientEntities, EntityHandlers } from './entities.js';
export type { ClientEventMap, ClientState, Ending, External, Guest, Seat } from './events.js';
export type { ClientOptions } from './options.js';
export { darkriftChannel, featherChannel, type ClientProtocol, type Recipient } from './protocols.js';
export type { LeaveReason } from '../packets/index.js';
export { Refused } from './refused.js';
export { RealmgateError } from '../wire/index.js';
export type { CloseReason, JoinRequest, ListedChannel, Notice, RefusalReason, ServerList } from '../wire/index.js';
