export type { AdminCalls } from './admin-calls.js';
export { DEFAULT_CONFIG_FILE, readConfig } from './config-file.js';
export type { Config, RealmgateConfig } from './config.js';
export { createRealmgate, type Realmgate, type RealmgateOptions } from './realmgate.js';
