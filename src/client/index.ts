export type { CallArguments, CallOptions } from './calls.js';
export { Client } from './client.js';
export type { ClientEntities, EntityHandlers } from './entities.js';
export type { ClientEventMap, ClientState, Ending, External, Guest, Seat } from './events.js';
export type { ClientOptions } from './options.js';
export { darkriftChannel, featherChannel, type ClientProtocol, type Recipient } from './protocols.js';
export type { LeaveReason } from '../packets/index.js';
export { Refused } from './refused.js';
export { Declined, RealmgateError } from '../wire/index.js';
export type { AccountLogin, AccountProblem } from '../wire/index.js';
export type {
  CloseReason,
  JoinRequest,
  Lag,
  ListedChannel,
  Notice,
  Party,
  RefusalReason,
  ServerList,
} from '../wire/index.js';
export type { ListedRoom, RoomFields } from '../wire/index.js';
