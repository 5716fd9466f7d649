export { Data, dataPlugin } from './data-plugin.js';
export { exportStore, importStore, migrateStore } from './maintenance.js';
export { MemoryStore } from './memory-store.js';
export { whenAvailable } from './retry.js';
export { migrate } from './schema.js';
export { storeSettings, type StoreConfig } from './settings.js';
export { storePlugin } from './store-plugin.js';
export * from './store.js';
export * from './tables.js';
