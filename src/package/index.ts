import { createRequire } from 'node:module';
import { join } from 'node:path';

const require = createRequire(import.meta.url);
// By name, which holds from the sources and from dist/ alike.
const MANIFEST = 'realmgate/package.json';

/** The path of something that ships with this package, such as `examples/starter`. */
export const packagePath = (path: string): string => join(require.resolve(MANIFEST), '..', path);

/** The working folder for esbuild, which looks there for Yarn's map of packages. That is not above a package's files. */
export const buildFolderFor = (folder: string): string => (process.versions.pnp ? process.cwd() : folder);

interface Loadable {
  'fast-xml-parser': typeof import('fast-xml-parser');
  yaml: typeof import('yaml');
  [MANIFEST]: { version: string; description: string };
}

/** Loads a dependency that only some programs need, in code that cannot wait. Never call it for a client's request. */
export const load: <Name extends keyof Loadable>(name: Name) => Loadable[Name] = require;

/** This package's own package.json. */
export const manifest = load(MANIFEST);

export { copyOut, filesIn } from './copy.js';
