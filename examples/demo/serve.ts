// Serves the game at /demo/. A real game would bundle its page ahead of time, with Vite or the like.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { Http, type Module } from 'realmgate';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

async function bundle(): Promise<string | undefined> {
  const { outputFiles } = await build({ entryPoints: [beside('browser/main.ts')], bundle: true, write: false });
  return outputFiles[0]?.text;
}

export const page: Module = ({ use }) => ({
  init() {
    const http = use(Http);
    let script: ReturnType<typeof bundle> | undefined;
    http.files('/demo/', beside('page'));
    http.route({
      method: 'GET',
      url: '/demo/main.js',
      handler: async (_, reply) => reply.type('text/javascript; charset=utf-8').send(await (script ??= bundle())),
    });
  },
});
