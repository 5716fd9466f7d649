import { throttledLog, Operations, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { SERVERS_TABLE, Store } from '../store/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { ChannelLeases } from './channel-leases.js';
import { Directory, type RoomLookup } from './directory.js';
import { RowEditor } from './row-editor.js';
import { handleOperations } from './handlers.js';
import { Listing } from './listing.js';
import { Processes } from './processes.js';
import type { ChannelRow } from './rows.js';
import type { DirectoryConfig } from './settings.js';

const PUBLISH_MS = 500;
const SWEEP_MS = 60_000;

function directory({ list_columns }: DirectoryConfig, context: Parameters<Module>[0]): ReturnType<Module> {
  const { provide, use, every, after, log, signal } = context;
  const ruleChecks = new Set<Parameters<Directory['vetRules']>[0]>();
  let rooms: RoomLookup | undefined;
  let parts: { listing: Listing; editor: RowEditor; leases: ChannelLeases } | undefined;

  function assemble() {
    const [store, processes] = [use(Store), use(Processes)];
    const listing = new Listing(processes, list_columns, throttledLog(log));
    const editor = new RowEditor(store, listing);
    return { listing, editor, leases: new ChannelLeases(store, listing, editor, processes, log) };
  }

  async function checkRule(rule: string, channels: ChannelRow[]): Promise<void> {
    if (ruleChecks.size === 0) throw new RealmgateError('rule', 'No plugin of this process can check a rule.');
    for (const check of ruleChecks) await check(rule, channels);
  }

  function service(scope: Scope): Directory {
    const { listing, editor, leases } = (parts ??= assemble());
    return {
      channel: (id) => listing.rows.channels.get(id) ?? rooms?.rowOf(id),
      channels: () => [...listing.rows.channels.values()],
      host: (name) => listing.rows.hosts.get(name),
      find: (address, port, gatewayName) => listing.find(address, port, gatewayName),
      isOpen: (channel) => listing.isOpen(channel),
      countOf: (id) => listing.countOf(id),
      listText: (gatewayName) => listing.listText(gatewayName),
      get outline() {
        return listing.outline;
      },
      onChange: (listener) => void scope.keep(listing.listeners, scope.guard(listener)),
      vetRules: (check) => void scope.keep(ruleChecks, check),
      checkRule,
      claim: (declaration, temporary) => leases.take(declaration, temporary),
      addHost: async (name) => void (await editor.ensureHost(name)),
      setRooms: (lookup) => void (rooms = lookup),
    };
  }

  return {
    awake: () => provide(Directory, service),
    async init() {
      const { listing, editor, leases } = (parts ??= assemble());
      use(Processes).onChange(() => listing.changed('rows'));
      handleOperations(use(Operations), listing, editor, checkRule, (host) => rooms?.hasHost(host) ?? false);
      every(PUBLISH_MS, () => leases.publishCounts());
      const sweep = () =>
        leases.sweep().catch((error: unknown) => log.debug({ cause: messageOf(error) }, 'Sweep put off'));
      // The start goes on only when the whole table is here, so nobody ever sees a part of the list.
      signal.throwIfAborted();
      await new Promise((resolve) => {
        signal.addEventListener('abort', resolve);
        use(Store).watch(SERVERS_TABLE, (change) => {
          listing.apply(change);
          editor.onFeedChange(change.type === 'reset' ? undefined : change.type === 'put' ? change.doc.id : change.id);
          resolve(undefined);
        });
      });
      signal.throwIfAborted();
      after(0, sweep);
      every(SWEEP_MS, sweep);
    },
  };
}

export const directoryPlugin = (config: DirectoryConfig): Plugin => ({
  name: 'directory',
  modules: [(context) => directory(config, context)],
});
