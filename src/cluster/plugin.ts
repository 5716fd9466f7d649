import { randomBytes } from 'node:crypto';
import { Processes } from '../directory/index.js';
import type { Module, Plugin } from '../plugins/index.js';

/** A service of one process: any other that the store names is an earlier run. */
const alone: Module = ({ provide }) => ({
  awake() {
    const self = randomBytes(6).toString('hex');
    provide(Processes, {
      self,
      isReachable: (id) => id === self,
      isGone: (id) => Promise.resolve(id !== self),
      onChange: () => undefined,
    });
  },
});

export const clusterPlugin: (config: object) => Plugin = () => ({ name: 'cluster', modules: [alone] });
