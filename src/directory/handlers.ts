import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Operations } from '../plugins/index.js';
import type { Fields, Json } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import type { RowEditor } from './row-editor.js';
import type { Listing } from './listing.js';
import { configuredSwitches, directoryOperations as operation, type ChannelView, type HostView } from './operations.js';
import type { ChannelRow, Drain, Row } from './rows.js';
import { byHostAndName } from './server-list.js';

type RuleCheck = (rule: string, channels: ChannelRow[]) => Promise<void>;
type DrainRequest = Omit<Drain, 'id' | 'was_offline'>;
type Switches = Pick<Row, 'is_offline' | 'drain'>;

const given = (changes: Record<string, Json | undefined>): Fields =>
  Object.fromEntries(Object.entries(changes).filter((entry): entry is [string, Json] => entry[1] !== undefined));

/** An operator's change to `is_offline` outlasts a stop, and reopening ends a drain. */
const switched = (is_offline: boolean | undefined): Fields =>
  is_offline === undefined ? {} : { is_offline, offline_by_stop: false, ...(!is_offline && { drain: null }) };

const draining = (row: Switches | undefined, request: DrainRequest): Fields => {
  const was_offline = row?.is_offline ? (row.drain?.was_offline ?? true) : false;
  return { ...switched(true), drain: { id: randomUUID(), ...given(request), was_offline } };
};

function undrained(row: Switches | undefined, name: string): Fields {
  if (!row?.drain) throw new RealmgateError('conflict', `"${name}" is not being drained.`);
  return { ...switched(row.drain.was_offline), drain: null };
}

/** Carries out the operations on hosts and channels. */
export function handleOperations(
  operations: Operations,
  listing: Listing,
  editor: RowEditor,
  checkRule: RuleCheck,
  hasRooms: (host: string) => boolean,
): void {
  const { channels, hosts } = listing.rows;

  function channelNamed(id: string): ChannelRow {
    const row = channels.get(id);
    if (!row) throw new RealmgateError('not_found', `There is no channel "${id}".`);
    return row;
  }

  function channelsOfHost(name: string): ChannelRow[] {
    const members = [...channels.values()].filter(({ parent }) => parent === name);
    if (members.length === 0 && !hosts.has(name)) throw new RealmgateError('not_found', `There is no host "${name}".`);
    return members;
  }

  /** Throws unless a drain that moves its players has somewhere to move them. */
  function checked(request: DrainRequest, isDrained: (row: ChannelRow) => boolean): DrainRequest {
    const { to, to_host } = request;
    if (to !== undefined && to_host !== undefined) throw new RealmgateError('invalid', 'Give to or to_host, not both.');
    const targets = to === undefined ? to_host !== undefined && channelsOfHost(to_host) : [channelNamed(to)];
    if (!targets || targets.some((row) => row.owner !== null && !isDrained(row))) return request;
    throw new RealmgateError(
      'invalid',
      `Moving the players to "${to ?? to_host ?? ''}" leaves them no channel of this service that stays open.`,
    );
  }

  /** The row remembers what the configuration said when the channel last started. An external one has none. */
  function overriddenIn(row: ChannelRow): ChannelView['overridden'] {
    const configured = configuredSwitches.safeParse(listing.rows.docs.get(row.id)?.declared).data;
    const current = new Map<string, unknown>(Object.entries(row));
    return Object.fromEntries(
      Object.entries(configured ?? {}).filter(([key, value]) => !isDeepStrictEqual(current.get(key), value)),
    );
  }

  const viewChannel = (row: ChannelRow): ChannelView => ({
    id: row.id,
    host: row.parent,
    name: row.name,
    ip: row.ip,
    port: row.port,
    max_connections: row.max_connections,
    is_offline: row.is_offline,
    listed: row.listed,
    versions: row.versions,
    rule: row.rule,
    update_url: row.update_url,
    drain: row.drain,
    owner: row.owner,
    connections: listing.countOf(row.id),
    running: listing.isRunning(row),
    open: listing.isOpen(row),
    overridden: overriddenIn(row),
  });

  function viewHost(name: string): HostView {
    const { is_offline = false, rule = null, message = null, update_url = null, drain = null } = hosts.get(name) ?? {};
    const members = channelsOfHost(name).filter((row) => row.owner === null || listing.isRunning(row));
    const connections = members.reduce((sum, { id }) => sum + listing.countOf(id), 0);
    const max_connections = members.reduce((sum, row) => sum + row.max_connections, 0);
    return {
      name,
      is_offline,
      rule,
      message,
      update_url,
      drain,
      channels: members.length,
      connections,
      max_connections,
    };
  }

  async function changeChannel(id: string, fields: Fields): Promise<ChannelView> {
    if (!(await editor.patch(id, fields)))
      throw new RealmgateError('not_found', `The channel "${id}" has been removed.`);
    return viewChannel(channelNamed(id));
  }

  async function changeHost(name: string, fields: Fields): Promise<HostView> {
    channelsOfHost(name);
    const isStored = await editor.patch(await editor.ensureHost(name), fields);
    if (!isStored) throw new RealmgateError('not_found', `The host "${name}" has been removed.`);
    return viewHost(name);
  }

  operations.handle(operation.listChannels, () => [...channels.values()].sort(byHostAndName).map(viewChannel));

  operations.handle(operation.updateChannel, async ({ id, is_offline, ...changes }) => {
    const row = channelNamed(id);
    if (changes.rule) await checkRule(changes.rule, [row]);
    return changeChannel(id, { ...given(changes), ...switched(is_offline) });
  });

  operations.handle(operation.restoreChannel, ({ id }) => changeChannel(id, given(overriddenIn(channelNamed(id)))));

  operations.handle(operation.addChannel, async ({ id, host, ...fields }) => {
    const taken = new RealmgateError('conflict', `The id "${id}" is taken.`);
    if (listing.rows.docs.has(id)) throw taken;
    await editor.ensureHost(host);
    if (!(await editor.add({ id, parent: host, ...given(fields), connections: 0, is_offline: false }))) throw taken;
    return viewChannel(channelNamed(id));
  });

  operations.handle(operation.removeChannel, async ({ id }) => {
    const view = viewChannel(channelNamed(id));
    if (!view.running && (await editor.remove(id, { owner: view.owner }))) return view;
    throw new RealmgateError(
      'conflict',
      `A live process runs "${id}". Take it out of that process's configuration first.`,
    );
  });

  operations.handle(operation.drainChannel, ({ id, ...request }) =>
    changeChannel(
      id,
      draining(
        channelNamed(id),
        checked(request, (row) => row.id === id),
      ),
    ),
  );
  operations.handle(operation.cancelChannelDrain, ({ id }) => changeChannel(id, undrained(channelNamed(id), id)));

  operations.handle(operation.listHosts, () => {
    const names = new Set([...hosts.keys(), ...[...channels.values()].map(({ parent }) => parent)]);
    return [...names].sort().map(viewHost);
  });

  operations.handle(operation.updateHost, async ({ name, is_offline, max_connections, versions, ...changes }) => {
    const members = channelsOfHost(name);
    if (changes.rule) await checkRule(changes.rule, members);
    const forEach = given({ max_connections, versions });
    if (Object.keys(forEach).length) await Promise.all(members.map(({ id }) => editor.patch(id, forEach)));
    return changeHost(name, { ...given(changes), ...switched(is_offline) });
  });

  operations.handle(operation.restoreHost, async ({ name }) => {
    const restore = (row: ChannelRow) => {
      const { max_connections, versions } = overriddenIn(row);
      return editor.patch(row.id, given({ max_connections, versions }));
    };
    await Promise.all(channelsOfHost(name).map(restore));
    return viewHost(name);
  });

  operations.handle(operation.removeHost, async ({ name }) => {
    const view = viewHost(name);
    if (view.channels > 0) throw new RealmgateError('conflict', `"${name}" has channels. Remove them first.`);
    if (hasRooms(name)) throw new RealmgateError('conflict', `"${name}" is the host of a kind of room.`);
    // Other programs may have written several rows of one name.
    for (let row; (row = hosts.get(name));) if (!(await editor.remove(row.id))) break;
    return view;
  });

  operations.handle(operation.drainHost, ({ name, ...request }) =>
    changeHost(
      name,
      draining(
        hosts.get(name),
        checked(request, (row) => row.parent === name),
      ),
    ),
  );
  operations.handle(operation.cancelHostDrain, ({ name }) => changeHost(name, undrained(hosts.get(name), name)));
}
