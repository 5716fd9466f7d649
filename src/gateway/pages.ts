import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { Http, redirectToFolder, sendFile, type Route } from '../http/index.js';
import { defineService, type Module, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { PageBundle } from './page-bundle.js';

/** Serves a game's web page, with no build step. */
export interface Pages {
  /**
   * Serves a folder with an `index.html` under a path such as `/play/`. Its `main.ts` or `main.js` is bundled with its
   * imports, and served as `main.js`. Return or await the promise in `init`.
   */
  serve(prefix: string, folder: string | URL): Promise<void>;
  /** The paths that are served. */
  list(): string[];
  /** From now on, an open page reloads itself when one of its files is saved. `realmgate dev` calls this. */
  followSaves(): void;
}

export const Pages = defineService<Pages>('realmgate.pages');

const PREFIX = /^(\/[\w-]+)+\/$/;
const VERSION_FILE = '.version';
const filePath = z.object({ '*': z.string() });

/**
 * It asks again and again, since a stream for each tab would use up a browser's six connections to the server. A restart
 * ends every session, so it reloads after that too.
 */
const reloadScript = (version: string) => `
{
let version = '${version}';
setInterval(async () => {
  const answer = await fetch(new URL('${VERSION_FILE}', import.meta.url)).catch(() => undefined);
  if (!answer?.ok) version = '';
  else if ((await answer.text()) !== version) location.reload();
}, 400);
}
`;

export const pagesModule: Module = ({ provide, use }) => {
  const prefixes = new Set<string>();
  let followsSaves = false;

  async function serve(scope: Scope, prefix: string, given: string | URL): Promise<void> {
    const folder = given instanceof URL ? fileURLToPath(given) : given;
    if (!PREFIX.test(prefix)) throw new RealmgateError('invalid', `A page's path is like "/play/", not "${prefix}".`);
    if (!existsSync(join(folder, 'index.html'))) throw new RealmgateError('invalid', `${folder} has no index.html.`);
    const bundle = new PageBundle(folder);
    await bundle.build();

    const handler: Route['handler'] = async ({ params, headers }, reply) => {
      const name = filePath.parse(params)['*'];
      if (followsSaves) await bundle.follow((fault) => scope.log.error(fault));
      reply.headers({ 'x-content-type-options': 'nosniff', 'cache-control': 'no-cache' });
      const { version } = bundle;
      if (followsSaves && name === VERSION_FILE) return reply.send(version);
      const file = bundle.files.get(name);
      if (!file) return sendFile(reply, folder, name, { cacheControl: false });
      const etag = `"${version}"`;
      if (headers['if-none-match'] === etag) return reply.code(304).send();
      reply.header('etag', etag).type(`text/${name.endsWith('.css') ? 'css' : 'javascript'}; charset=utf-8`);
      return reply.send(followsSaves && name === 'main.js' ? file + reloadScript(version) : file);
    };
    const routes: Pick<Route, 'url' | 'handler'>[] = [redirectToFolder(prefix), { url: `${prefix}*`, handler }];
    for (const route of routes) scope.register(() => use(Http).route({ ...route, method: 'GET', unlimited: true }));
    scope.keep(prefixes, prefix);
  }

  return {
    awake: () =>
      provide(Pages, (scope) => ({
        serve: (prefix, folder) => serve(scope, prefix, folder),
        list: () => [...prefixes],
        followSaves: () => void (followsSaves = true),
      })),
  };
};
