/** Modules by package name. Each is loaded only for a plugin that imports it. */
export type Libraries = Record<string, () => Promise<object>>;

/**
 * The package's entries as this program has them, so that a plugin needs none installed and shares their classes.
 * `embedding` is the part of `realmgate` that starts a server. It is passed in, because it is what loads plugins.
 */
export const librariesWith = (embedding: object): Libraries => ({
  realmgate: async () => ({ ...(await import('./plugin-api.js')), ...embedding }),
  'realmgate/rules': () => import('../rules/index.js'),
  'realmgate/client': () => import('../client/index.js'),
});
