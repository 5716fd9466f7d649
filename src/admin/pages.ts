import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { sendFile, type Http, type Route } from '../http/index.js';
import { manifest, packagePath } from '../package/index.js';
import type { Access, Operation, Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { bearerOf, type Guard } from './guard.js';
import type { SignInLinks } from './sign-in-links.js';
import { openApiOf } from './openapi.js';

const PAGES = packagePath('dist/public');

const signIn = z.object({ secret: z.string() });

/** The dashboard and the inspector. They hold no data, so they need no token. */
export function servePages(http: Http): void {
  for (const page of ['dashboard', 'inspector']) http.files(`/${page}/`, join(PAGES, page), { forAdmin: true });
  http.route({
    method: 'GET',
    url: '/theme.css',
    forAdmin: true,
    unlimited: true,
    handler: (_, reply) => sendFile(reply, PAGES, 'theme.css'),
  });
}

/** How the dashboard signs in by a link, learns what it may do, and signs out. */
export function serveSignIn(http: Http, guard: Guard, links: SignInLinks, log: Logger): void {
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
  const whoAmI: Route = {
    method: 'GET',
    url: '/dashboard/operator',
    handler: ({ raw }, reply) => reply.header('cache-control', 'no-store').send(guard.operatorOf(raw)),
  };
  const signOut: Route = {
    method: 'POST',
    url: '/dashboard/sign-out',
    handler: ({ raw }) => links.signOut(bearerOf(raw) ?? '').then(() => ({})),
  };
  for (const route of [whoAmI, signOut]) guard.route(route, 'look');
}

/** `/openapi.json`, which follows the operations as plugins come and go. It is open, so it is written only once. */
export function serveDescription(http: Http, operations: Operations): void {
  const { version } = manifest;
  const offered = new Map<Operation, Access>();
  let text: string | undefined;
  operations.each((operation, access) => {
    offered.set(operation, access);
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
