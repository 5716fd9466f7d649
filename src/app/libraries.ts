/**
 * The package's entries as this program has them, so that a plugin needs none installed and shares their classes.
 * Each is loaded only for a plugin that imports it.
 */
export const libraries = {
  realmgate: () => import('../index.js'),
  'realmgate/rules': () => import('../rules/index.js'),
  'realmgate/client': () => import('../client/index.js'),
};
