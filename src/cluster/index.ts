export { runningOn } from './running-processes.js';
export { Cluster } from './cluster.js';
export { clusterOperations } from './operations.js';
export { clusterPlugin } from './plugin.js';
export { clusterSettings } from './settings.js';
