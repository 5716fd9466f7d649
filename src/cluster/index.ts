export { clusterPlugin } from './plugin.js';
export const clusterSettings = {};
export const clusterOperations = {};
