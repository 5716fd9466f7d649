// The package's entry `realmgate`. Plugins are given their own copy of it, so public names go in app/plugin-api.ts.
export * from './app/plugin-api.js';
export { createRealmgate, readConfig, readRoles } from './app/index.js';
export type { Realmgate, RealmgateConfig, RealmgateEvents, RealmgateOptions, Role } from './app/index.js';
