// Joins the compiled modules of dist/src/ into the few files of dist/node/, which Node loads in a fraction of the time.
// The entries share their code, so a class is the same through each. Dependencies stay outside, where users update them.
import { rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

const HTTP = '\0http.cjs';

/** Importing `node:http` reads its `WebSocket` getter, which loads all of `fetch`. Requiring it does not. */
const requireHttp = {
  name: 'require-http',
  resolveId: (id) => (id === 'node:http' ? HTTP : null),
  load: (id) => (id === HTTP ? "module.exports = require('http');" : null),
};

rmSync('dist/node', { recursive: true, force: true });
await build({
  input: {
    main: 'dist/src/cli/main.js',
    worker: 'dist/src/cli/workers/worker.js',
    'reader-program': 'dist/src/store/embedded/reader-program.js',
    index: 'dist/src/index.js',
    packets: 'dist/src/packets-entry.js',
    rules: 'dist/src/rules/index.js',
    client: 'dist/src/client/index.js',
    testing: 'dist/src/testing/index.js',
  },
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id) && id !== 'node:http' && id !== HTTP,
  plugins: [requireHttp],
  output: { dir: 'dist/node', keepNames: true },
});
