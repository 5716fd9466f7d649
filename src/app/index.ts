export type { AdminCalls } from './admin-calls.js';
export { DEFAULT_CONFIG_FILE, isPortOfFile, readAdminAddress, readConfig, readConfigKeys } from './config-file.js';
export { workerCount, type Config, type RealmgateConfig } from './config.js';
export { consoleOperations } from './console/operations.js';
export type { RealmgateEvents } from './events.js';
export { DEFAULT_ROLES_FILE, readRoles, type Role } from './roles/roles-file.js';
export { channelsFor, instanceName, type RoleChoice } from './roles/role-setup.js';
export { createRealmgate, libraries, type Realmgate, type RealmgateOptions } from './realmgate.js';
export { StoreHolder, type HeldStore } from './store-holder.js';
