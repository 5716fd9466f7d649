import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Http } from '../http/index.js';
import { manifest, packagePath } from '../package/index.js';
import type { Operation, Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { SignInLinks } from './sign-in-links.js';
import { openApiOf } from './openapi.js';

const PAGES = packagePath('dist/public');

const signIn = z.object({ secret: z.string() });

/** The dashboard and the inspector. They hold no data, so they need no token. */
export function servePages(http: Http, links: SignInLinks, log: Logger): void {
  for (const page of ['dashboard', 'inspector']) http.files(`/${page}/`, join(PAGES, page), { forAdmin: true });
  http.route({
    method: 'GET',
    url: '/theme.css',
    forAdmin: true,
    unlimited: true,
    handler: (_, reply) => reply.sendFile('theme.css', PAGES),
  });
  http.route({
    method: 'POST',
    url: '/dashboard/sign-in',
    forAdmin: true,
    async handler({ body, raw }, reply) {
      const credential = await links.redeem(signIn.safeParse(body).data?.secret ?? '');
      if (!credential) throw new RealmgateError('unauthorized', 'This link has been used, or has expired.');
      log.info({ audit: 'POST /dashboard/sign-in', by: http.callerOf(raw).address }, 'Signed in with a link');
      return reply.header('cache-control', 'no-store').send({ credential });
    },
  });
}

/** `/openapi.json`, which follows the operations as plugins come and go. It is open, so it is written only once. */
export function serveDescription(http: Http, operations: Operations): void {
  const { version } = manifest;
  const offered = new Set<Operation>();
  let text: string | undefined;
  operations.each((operation) => {
    offered.add(operation);
    text = undefined;
    return () => {
      offered.delete(operation);
      text = undefined;
    };
  });
  http.route({
    method: 'GET',
    url: '/openapi.json',
    forAdmin: true,
    handler: (_, reply) => reply.type('application/json').send((text ??= JSON.stringify(openApiOf(offered, version)))),
  });
}
