// Serves the game at /demo/. A real game would bundle its page ahead of time, with Vite or the like.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { Http, type Module } from 'realmgate';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const page: Module = ({ use }) => ({
  async init() {
    const { outputFiles } = await build({ entryPoints: [beside('browser/main.ts')], bundle: true, write: false });
    const script = outputFiles[0]?.text;
    use(Http).files('/demo/', beside('page'));
    use(Http).route({
      method: 'GET',
      url: '/demo/main.js',
      handler: (_, reply) => reply.type('text/javascript; charset=utf-8').send(script),
    });
  },
});
