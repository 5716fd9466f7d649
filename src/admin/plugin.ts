import type { onRequestHookHandler } from 'fastify';
import { Processes } from '../directory/index.js';
import { Http, takingRequests, type Route } from '../http/index.js';
import { Operations, throttledLog, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Data, Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { Admin } from './admin.js';
import { SignInLinks } from './sign-in-links.js';
import { serveDescription, servePages } from './pages.js';
import { routeOf } from './rest.js';
import { findToken, isSameToken } from './token.js';

/** The operations as REST, and the pages. `givenToken` is `REALMGATE_ADMIN_TOKEN`. */
export function adminPlugin(givenToken: string | undefined): Plugin {
  const module: Module = ({ provide, use, log }) => {
    const warn = throttledLog(log);
    let token = '';
    let links: SignInLinks | undefined;

    // Only wrong tokens count against the caller's rate, so a flood of them never locks the operator out.
    const authorize: onRequestHookHandler = ({ headers, raw }, reply, done) => {
      const [, presented] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
      if (presented !== undefined && (isSameToken(presented, token) || links?.accepts(presented))) return done();
      const http = use(Http);
      const caller = http.callerOf(raw);
      if (presented !== undefined) warn({ address: caller.address }, 'Refused a wrong admin token');
      if (!http.allow(caller)) return done(new RealmgateError('limit', 'Too many requests from your address.'));
      reply.header('www-authenticate', 'Bearer');
      done(new RealmgateError('unauthorized', 'This needs the header "Authorization: Bearer <admin token>".'));
    };
    const guard = (route: Route, ...hooks: onRequestHookHandler[]) =>
      use(Http).route({ ...route, forAdmin: true, unlimited: true, onRequest: [authorize, ...hooks] });

    const service = (scope: Scope): Admin => ({
      get token() {
        return token;
      },
      link() {
        if (!links) throw new RealmgateError('unavailable', 'A link can be made from afterInit on.');
        return `${use(Http).adminUrl}/dashboard/#link=${links.issue()}`;
      },
      route: (route) =>
        void scope.register(() => guard({ ...route, handler: scope.meter(route.handler) }, takingRequests(scope))),
    });

    return {
      awake: () => provide(Admin, service),
      async init() {
        const [http, operations] = [use(Http), use(Operations)];
        token = await findToken(givenToken, use(Store), use(Data).folder);
        links = new SignInLinks(token, use(Processes));
        const callerOf: Http['callerOf'] = (request) => http.callerOf(request);
        operations.each((operation) => guard(routeOf(operation, operations, callerOf)));
        // Only a role that serves metrics pays for loading their library.
        const { metricsRoute } = await import('./metrics.js');
        guard(metricsRoute(operations, callerOf));
        // So that a stranger cannot tell which routes exist.
        guard({
          method: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
          url: '/admin/*',
          handler: (_, reply) => reply.callNotFound(),
        });
        serveDescription(http, operations);
        servePages(http, links, log);
      },
    };
  };
  return { name: 'admin', modules: [module] };
}
