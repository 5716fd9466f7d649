import type { Plugin } from '../plugins/index.js';

export const playersSettings = {};
export const playersLimits = {};
export const playerOperations = {};
export const playersPlugin: (config: object) => Plugin = () => ({ name: 'players', modules: [] });
