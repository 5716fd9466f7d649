import { Processes } from '../directory/index.js';
import { Http, takingRequests } from '../http/index.js';
import { Operations, throttledLog, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Data, Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { Admin } from './admin.js';
import { Guard } from './guard.js';
import { NamedTokens, type Operator } from './named-tokens.js';
import { SignInLinks } from './sign-in-links.js';
import { serveDescription, servePages, serveSignIn } from './pages.js';
import { routeOf } from './rest.js';
import { findToken, isSameToken } from './token.js';

/** The operations as REST, and the pages. `givenToken` is `REALMGATE_ADMIN_TOKEN`. */
export function adminPlugin(givenToken: string | undefined): Plugin {
  const module: Module = ({ provide, use, log, signal }) => {
    let token = '';
    let links: SignInLinks | undefined;
    let named: NamedTokens | undefined;
    let ownGuard: Guard | undefined;

    const identify = (presented: string): Operator | undefined =>
      isSameToken(presented, token) || links?.accepts(presented)
        ? { name: null, access: 'admin' }
        : named?.holderOf(presented);
    const guard = () => (ownGuard ??= new Guard(use(Http), identify, throttledLog(log)));

    const service = (scope: Scope): Admin => ({
      get token() {
        return token;
      },
      link() {
        if (!links) throw new RealmgateError('unavailable', 'A link can be made from afterInit on.');
        return `${use(Http).adminUrl}/dashboard/#link=${links.issue()}`;
      },
      route: (route) =>
        void scope.register(() =>
          guard().route({ ...route, handler: scope.meter(route.handler) }, 'admin', takingRequests(scope)),
        ),
    });

    return {
      awake: () => provide(Admin, service),
      async init() {
        const [http, operations, store] = [use(Http), use(Operations), use(Store)];
        token = await findToken(givenToken, store, use(Data).folder);
        const [ownLinks, tokens] = [new SignInLinks(token, use(Processes), store), new NamedTokens(store)];
        await Promise.all([ownLinks.follow(signal), tokens.follow(signal)]);
        [links, named] = [ownLinks, tokens];
        tokens.handle(operations);
        operations.each((operation, access) => guard().route(routeOf(operation, operations, guard()), access));
        // Only a role that serves metrics pays for loading their library.
        const { metricsRoute } = await import('./metrics.js');
        const callerOf: Http['callerOf'] = (request) => http.callerOf(request);
        guard().route(metricsRoute(operations, callerOf), 'look');
        // So that a stranger cannot tell which routes exist.
        const method = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
        guard().route({ method, url: '/admin/*', handler: (_, reply) => reply.callNotFound() }, 'look');
        serveDescription(http, operations);
        servePages(http);
        serveSignIn(http, guard(), links, log);
      },
    };
  };
  return { name: 'admin', modules: [module] };
}
