import { createRequire } from 'node:module';
import { join } from 'node:path';

const require = createRequire(import.meta.url);
// By name, which holds from the sources and from dist/ alike.
const MANIFEST = 'realmgate/package.json';

/** This package's own package.json. */
export const manifest = require(MANIFEST) as { version: string; description: string };

/** The path of something that ships with this package, such as `examples/starter`. */
export const packagePath = (path: string): string => join(require.resolve(MANIFEST), '..', path);
