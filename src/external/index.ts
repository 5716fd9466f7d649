import type { Plugin } from '../plugins/index.js';

export const externalPlugin: Plugin = { name: 'external', modules: [] };
