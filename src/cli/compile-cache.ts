import { fileURLToPath } from 'node:url';

/**
 * From Node 22 on, compiled code is kept here for the next start: with this package, since others can write to the
 * default, the temporary folder. Node does without if it cannot write there.
 */
export const COMPILE_CACHE = fileURLToPath(new URL('../../node_modules/.cache/realmgate', import.meta.url));
