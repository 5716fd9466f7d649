import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { onRequestHookHandler } from 'fastify';
import { Http, type Route } from '../http/index.js';
import { Operations, sparingLog, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Data, Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { Admin } from './admin.js';
import { routeOf } from './rest.js';
import { findToken, isSameToken } from './token.js';

const PAGES = join(createRequire(import.meta.url).resolve('realmgate/package.json'), '../dist/public');

/** The operations as REST, and the pages. `givenToken` is `REALMGATE_ADMIN_TOKEN`. */
export function adminPlugin(givenToken: string | undefined): Plugin {
  const module: Module = ({ provide, use, log }) => {
    const warn = sparingLog(log);
    let token = '';

    // Only wrong tokens count against the caller's rate, so a flood of them never locks the operator out.
    const authorize: onRequestHookHandler = ({ headers, raw }, reply, done) => {
      const [, presented] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
      if (presented !== undefined && isSameToken(presented, token)) return done();
      const http = use(Http);
      const caller = http.callerOf(raw);
      if (presented !== undefined) warn({ address: caller.address }, 'Refused a wrong admin token');
      if (!http.allow(caller)) return done(new RealmgateError('limit', 'Too many requests from your address.'));
      reply.header('www-authenticate', 'Bearer');
      done(new RealmgateError('unauthorized', 'This needs the header "Authorization: Bearer <admin token>".'));
    };
    const guard = (route: Route) =>
      use(Http).route({ ...route, forAdmin: true, unlimited: true, onRequest: authorize });

    const service = (scope: Scope): Admin => ({
      get token() {
        return token;
      },
      route: (route) => void scope.register(() => guard(route)),
    });

    return {
      awake: () => provide(Admin, service),
      async init() {
        const [http, operations] = [use(Http), use(Operations)];
        token = await findToken(givenToken, use(Store), use(Data).folder);
        operations.each((operation) => guard(routeOf(operation, operations, (request) => http.callerOf(request))));
        // So that a stranger cannot tell which routes exist.
        guard({
          method: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
          url: '/admin/*',
          handler: (_, reply) => reply.callNotFound(),
        });
        http.files('/inspector/', join(PAGES, 'inspector'), { forAdmin: true });
        http.route({
          method: 'GET',
          url: '/theme.css',
          forAdmin: true,
          handler: (_, reply) => reply.sendFile('theme.css', PAGES),
        });
      },
    };
  };
  return { name: 'admin', modules: [module] };
}
