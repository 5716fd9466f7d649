import { randomBytes } from 'node:crypto';
import { Admission } from '../admission/index.js';
import { Directory, Processes } from '../directory/index.js';
import { Http } from '../http/index.js';
import { Workers } from '../net/index.js';
import { alone, Health, Operations, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Store } from '../store/index.js';
import { addressesOf } from './link/addresses.js';
import { RoleLinks } from './link/role-links.js';
import { Cluster } from './cluster.js';
import { serveSeats } from './remote/serve-seats.js';
import { Bridges, RemoteSeats } from './remote/remote-seats.js';
import { createMembership, type Membership } from './membership.js';
import { clusterOperations, forwardOperations, viewProcesses } from './operations.js';
import { Questions } from './questions.js';
import { describeSelf } from './process-table.js';
import type { ClusterConfig } from './settings.js';
import { Singletons } from './singletons.js';
import { Topics } from './topics.js';

/** Keeps the topics of a game apart from those of the built-ins. */
const gameTopic = (topic: string) => `plugin/${topic}`;

/** Makes one service of the processes that share a store. One that is alone has no link or row. */
export function clusterPlugin(config: ClusterConfig): Plugin {
  const module: Module = (context) => {
    const { provide, use, has } = context;
    const self = randomBytes(6).toString('hex');
    const questions = new Questions(self);
    const topics = new Topics(self);
    const listeners = new Set<() => void>();
    const beatMs = config.cluster.heartbeat_seconds * 1000;
    let membership: Membership | undefined;
    let remoteSeats: RemoteSeats | undefined;
    let ownSingletons: Singletons | undefined;

    const isAlone = () => !use(Store).shared && !has(Workers) && !has(RoleLinks);

    const processes = (scope: Scope): Processes => ({
      self,
      get isAlone() {
        return isAlone();
      },
      isReachable: (id) => id === self || membership?.mesh.reachable.has(id) === true,
      isMember: (id) => id === self || membership?.mesh.isMember(id) === true,
      // Any other process that the store of a lone one names is an earlier run.
      isGone: async (id) => id !== self && (membership?.mesh.peer(id).isGone() ?? true),
      onChange: (listener) => void scope.keep(listeners, scope.guard(listener)),
      answer: (topic, handler) => questions.answer(scope, topic, handler),
      ask: (process, topic, message, seconds) => questions.ask(process, topic, message, seconds),
    });

    const isCutOff = () =>
      [...(membership?.mesh.table.rows.keys() ?? [])].some((id) => !membership?.mesh.reachable.has(id));
    const singletons = () =>
      (ownSingletons ??= new Singletons({
        store: use(Store),
        processes: use(Processes),
        started: use(Health).started,
        beatMs,
        isCutOff,
      }));

    const cluster = (scope: Scope): Cluster => ({
      self,
      publish: (topic, message) => topics.publish(topic, message),
      subscribe: (topic, listener) => topics.subscribe(scope, topic, listener),
      others: () => [...(membership?.mesh.reachable ?? [])],
      answer: (topic, handler) => questions.answer(scope, gameTopic(topic), scope.meter(handler)),
      ask: (process, topic, message, seconds) => questions.ask(process, gameTopic(topic), message, seconds),
      singleton: (...task) => singletons().offer(scope, ...task),
      askSingleton: (name, message, seconds) => singletons().ask(name, message, seconds),
    });

    return {
      awake() {
        provide(Processes, processes);
        provide(Cluster, cluster);
        provide(Bridges, {
          get clients() {
            return remoteSeats?.clients ?? 0;
          },
        });
      },
      async init() {
        const operations = use(Operations);
        const workers = has(Workers) ? use(Workers) : undefined;
        const { url, privateUrl } = use(Http);
        // The public port is the same for all workers, so it serves only those who come from outside.
        const outward = privateUrl && !use(Store).shared ? [] : addressesOf(url, config);
        const own = describeSelf(self, privateUrl ? [privateUrl, ...outward] : outward, workers?.number);
        operations.handle(clusterOperations.listProcesses, () =>
          viewProcesses(own, membership?.mesh, use(Directory).channels()),
        );
        // A process on its own still answers to its id.
        if (isAlone()) return operations.reach(alone(self));

        await workers?.announce(self, privateUrl);
        membership = createMembership(own, beatMs, context);
        const { mesh } = membership;
        mesh.on('change', () => listeners.forEach((listener) => listener()));
        questions.useMesh(mesh);
        topics.useMesh(mesh);
        forwardOperations(operations, mesh, workers);
        const [admission, directory] = [use(Admission), use(Directory)];
        const remote = (remoteSeats = new RemoteSeats(mesh, config.limits));
        admission.setProvider('remote', remote);
        directory.onChange((change) => change === 'rows' && remote.follow(directory));
        serveSeats(mesh, admission.local, directory, config.limits);
        await membership.enter();
      },
      async shut() {
        await ownSingletons?.close();
        await membership?.leave();
      },
    };
  };
  return { name: 'cluster', modules: [module] };
}
