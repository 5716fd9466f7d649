// All that `realmgate` exports, apart from what embeds a server. Add a public name here.
export { Admin } from '../admin/index.js';
export { Admission, ConnectionWrapper } from '../admission/index.js';
export type { Applicant, Connection, Identity, Pass } from '../admission/index.js';
export { Cluster } from '../cluster/index.js';
export { Directory } from '../directory/index.js';
export { Entities } from '../entities/index.js';
export type { ChannelEntities, Past, Place, SpawnOptions, ViewOptions } from '../entities/index.js';
export { Game, type Channel, type Protocol, type Session } from '../game/index.js';
export { defineTable, GameData, type RowOf, type Table, type TableDeclaration } from '../game-data/index.js';
export { Lobby, Pages } from '../gateway/index.js';
export { Http } from '../http/index.js';
export { Parties, type Party } from '../parties/index.js';
export { Matchmaker } from '../matchmaker/index.js';
export type { Match, MatchApplicant, MatchMode, MatchPlayer, Trait } from '../matchmaker/index.js';
export { defineEvent, defineFeature, Players, RedPoints } from '../players/index.js';
export { Accounts, type Account } from '../players/index.js';
export type { OnlinePlayer } from '../players/index.js';
export { Character, defineRecord, Records } from '../players/index.js';
export type { CharacterDetails, Party as TransactionParty, RecordType, TransactionOptions } from '../players/index.js';
export type { Credentials, Feature, FeatureHooks, Guard, Player, PlayerEvent, PlayerRule } from '../players/index.js';
export {
  Commands,
  defineOperation,
  definePlugin,
  defineService,
  Health,
  Operations,
  Plugins,
} from '../plugins/index.js';
export type { Context, Module, Plugin, Scope, Service } from '../plugins/index.js';
export { Presence, type Whereabouts } from '../presence/index.js';
export { defineRanking, Rankings, type Ranking, type Score, type SeasonChoice } from '../rankings/index.js';
export { Rooms, type Room, type RoomAccess, type RoomKindConfig, type RoomOpening } from '../rooms/index.js';
export { Meters, type Meter } from '../stats/index.js';
export { Data, LocalStore, Store, storeModule, Values, type Doc, type Json, type Texts } from '../store/index.js';
export { Declined, RealmgateError, refuse } from '../wire/index.js';
export type { CloseReason, JoinAnswer, JoinRequest, Notice, Refusal, ServerList } from '../wire/index.js';
// Schemas for options and operations, so that a plugin needs no package of its own.
export { z } from 'zod';
