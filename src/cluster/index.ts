export { runningOn } from './running-processes.js';
export { Cluster, type SingletonLease } from './cluster.js';
export { clusterOperations } from './operations.js';
export { clusterPlugin } from './plugin.js';
export { clusterSettings } from './settings.js';
export { RoleLinker, RoleLinks } from './link/role-links.js';
export { Bridges } from './remote/remote-seats.js';
