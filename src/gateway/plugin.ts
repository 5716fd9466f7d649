import { Admission, UNAVAILABLE } from '../admission/index.js';
import { Directory, Processes } from '../directory/index.js';
import { Http } from '../http/index.js';
import { MatchRouting } from '../matchmaker/index.js';
import { AddressLimits, Workers } from '../net/index.js';
import { throttledLog, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { RoomRouting } from '../rooms/index.js';
import { Meters } from '../stats/index.js';
import { RealmgateError } from '../wire/index.js';
import { JoinRouter, STOPPING } from './join-router.js';
import { Lobby, type LobbyHandler } from './lobby.js';
import { RoomWatchers } from './room-watchers.js';
import { Pages } from './pages.js';
import { addRoutes } from './routes.js';
import type { GatewayLimits } from './settings.js';
import { SocketServer } from './socket-server.js';
import { addTicketRoutes } from './ticket-routes.js';
import { EVENTS, type LobbyDeps, type PluginEventHandler } from './lobby-socket.js';
import { Watchers } from './watchers.js';
import { PlainWebSockets } from './websocket/server.js';

/** Socket.IO throws on emitting these, so an answer could not be sent. */
const RESERVED = ['connect', 'connect_error', 'disconnect', 'disconnecting', 'newListener', 'removeListener'];
const FAILED = { ...UNAVAILABLE, message: 'The server could not answer.' };

/** An answer that cannot be written, such as a bigint, is the plugin's fault as much as a throw is. */
function answering(scope: Scope, handler: LobbyHandler): PluginEventHandler {
  const respond = scope.guard(async (...[request, caller, answer]: Parameters<PluginEventHandler>) => {
    answer(await handler(request, caller));
  }, FAILED);
  return (request, caller, answer) =>
    scope.isFinishing
      ? answer(STOPPING)
      : void Promise.resolve(respond(request, caller, answer)).then((failed) => failed && answer(failed));
}

export function gatewayPlugin({ limits }: { limits: GatewayLimits }): Plugin {
  const module: Module = ({ provide, use, has, log, signal }) => {
    const handlers = new Map<string, PluginEventHandler>();
    let server: SocketServer | undefined;
    let webSockets: PlainWebSockets | undefined;
    let watchers: Watchers | undefined;
    const countConnections = () => server?.connections ?? 0;

    const service = (scope: Scope): Lobby => ({
      on: (event, handler) =>
        scope.register(() => {
          const isTaken = handlers.has(event) || EVENTS.includes(event) || RESERVED.includes(event);
          if (isTaken)
            throw new RealmgateError(
              'plugin',
              `Plugin "${scope.plugin}" adds the lobby event "${event}", which is taken.`,
            );
          handlers.set(event, answering(scope, handler));
          return () => handlers.delete(event);
        }),
      get connections() {
        return countConnections();
      },
    });

    return {
      awake: () => provide(Lobby, service),
      init() {
        const [http, directory] = [use(Http), use(Directory)];
        const router = new JoinRouter(directory, use(Admission), use(RoomRouting), use(MatchRouting), signal);
        watchers = new Watchers(directory, limits.push_bytes_per_second);
        directory.onChange((change) => watchers?.changed(change));
        const deps: LobbyDeps = {
          limits,
          router,
          watchers,
          roomWatchers: new RoomWatchers(router.rooms, limits.push_bytes_per_second),
          handlers,
          allow: (caller) => http.allow(caller),
          gatewayUrlOf: (request) => http.gatewayUrlOf(request),
        };
        server = new SocketServer(http, use(AddressLimits), deps, use(Processes).self);
        webSockets = new PlainWebSockets(http, use(AddressLimits), deps, throttledLog(log));
        const workers = has(Workers) ? use(Workers) : undefined;
        addRoutes(http, router, use(Pages), countConnections);
        addTicketRoutes(http, router, () => signal.aborted || workers?.isRetiring === true);
        const help = 'Socket.IO sockets, seated or not';
        use(Meters).add({ name: 'realmgate_lobby_sockets', help, history: 'sum', read: countConnections });
        use(Meters).add({
          name: 'realmgate_websockets',
          help: 'Plain WebSockets, of players and of watchers',
          read: () => webSockets?.connections ?? 0,
        });
      },
      async shut() {
        await Promise.all([server?.stop(), webSockets?.stop()]);
        watchers?.stop();
      },
    };
  };
  return { name: 'gateway', modules: [module] };
}
