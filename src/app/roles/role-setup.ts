import { join } from 'node:path';
import { RealmgateError, suggest } from '../../wire/index.js';
import type { Config } from '../config.js';
import type { Role } from './roles-file.js';

/** The built-ins that a role has only by naming them, each with those that it needs. Every role has the rest. */
const NEEDS = new Map([
  ['admission', []],
  ['external', ['admission']],
  ['players', ['admission']],
  ['game', ['admission', 'players']],
  // Without `players`, nothing would check tokens and rules on the way to an external channel.
  ['gateway', ['admission', 'external', 'players']],
  // It checks an operator's rules with `players`.
  ['admin', ['admission', 'players']],
]);

/** Which roles to run. */
export interface RoleChoice {
  roles?: Role[];
  /** One of them, as `Server=` names it. Left out: all, in this process. */
  role?: string;
  /** Tells one process of a role from another, as `ID=` does. */
  id?: string | number;
}

/** A role with its own share of the configuration. */
export interface RoleSetup {
  role: Role;
  builtIns: Set<string>;
  config: Config;
}

export const hasBuiltIn = (builtIn: string, setup: RoleSetup): boolean =>
  !NEEDS.has(builtIn) || setup.builtIns.has(builtIn);

const same = (a: string | number, b: string | number) =>
  String(a).toLowerCase() === String(b).toLowerCase() || Number(a) === Number(b);

const builtInsOf = ({ plugins }: Role) =>
  new Set(
    plugins
      .map((name) => name.toLowerCase())
      .flatMap((name) => (NEEDS.has(name) ? [name, ...(NEEDS.get(name) ?? [])] : [])),
  );

const has = (builtIn: string) => (role: Role) => builtInsOf(role).has(builtIn);

function roleNamed(name: string, roles: Role[], by = 'There is no role'): Role {
  const role = roles.find((one) => same(one.name, name));
  if (role) return role;
  const known = roles.map((one) => one.name);
  throw new RealmgateError('config', `${by} "${name}". The roles are ${known.join(', ')}.${suggest(name, known)}`);
}

/** The channels and the kinds of room that a role runs. Those that name none go to `unnamed`. */
function shareOf(role: Role, { channels, rooms }: Config, { roles = [], id }: RoleChoice, unnamed: Role | undefined) {
  function isOwn(what: string, { role: name, role_id }: { role?: string; role_id?: string | number }): boolean {
    const owner = name ? roleNamed(name, roles, `${what} names the unknown role`) : unnamed;
    if (owner && !has('game')(owner))
      throw new RealmgateError('config', `${what} names the role ${owner.name}, which lacks the plugin "game".`);
    return owner === role && (id === undefined || role_id === undefined || same(role_id, id));
  }
  return {
    channels: channels.filter((channel) => isOwn(`Channel "${channel.id}"`, channel)),
    rooms: rooms.filter((kind) => isOwn(`The kind of room "${kind.kind}"`, kind)),
  };
}

/** A listener on any free port is advertised with that port. */
const onFreePort = ({ listen, cluster }: Config) => ({
  listen: { ...listen, port: 0, admin: undefined },
  cluster: { ...cluster, advertise: cluster.advertise?.replace(/:\d+$/, '') },
});

function listenerOf(builtIns: Set<string>, config: Config): Pick<Config, 'listen' | 'cluster'> {
  const { listen, cluster } = config;
  if (builtIns.has('gateway'))
    return { cluster, listen: builtIns.has('admin') ? listen : { ...listen, admin: undefined } };
  const free = onFreePort(config);
  if (!builtIns.has('admin')) return free;
  // It leaves the public port to the gateway if it has one of its own.
  return listen.admin ? { ...free, listen: { ...free.listen, admin: listen.admin } } : { listen, cluster };
}

function setupOf(role: Role, builtIns: Set<string>, whole: Config, own: Partial<Config>): RoleSetup {
  const config = { ...whole, ...own, config_path: role.configPath ?? whole.config_path };
  // The gateway answers to the names of every role's channels.
  const names = [...config.listen.names, ...whole.channels.flatMap(({ ip }) => ip ?? [])];
  return { role, builtIns, config: { ...config, listen: { ...config.listen, names } } };
}

/** One role as a process of its own. On a shared store, each such process gets its own folder inside `data`. */
function setUpRole(name: string, config: Config, choice: RoleChoice): RoleSetup {
  if (!choice.roles)
    throw new RealmgateError('config', `There is no role "${name}": roles come from a Plugin.xml, and none was found.`);
  const role = roleNamed(name, choice.roles);
  const builtIns = builtInsOf(role);
  const share = shareOf(role, config, choice, builtIns.has('game') ? role : undefined);
  const data = config.store === undefined ? config.data : join(config.data, instanceName(role.name, choice.id));
  return setupOf(role, builtIns, config, { ...listenerOf(builtIns, config), ...share, data });
}

/** Every role in one process. The first is the front role: it has the port, `data` itself and all admin routes. */
function setUpAllRoles(config: Config, choice: RoleChoice): RoleSetup[] {
  const { roles = [] } = choice;
  const front = roles.find(has('gateway')) ?? roles.find(has('admin')) ?? roles[0];
  const gameRole = roles.find(has('game'));
  if (!gameRole && config.channels.length + config.rooms.length > 0)
    throw new RealmgateError(
      'config',
      'The configuration has channels or rooms, and no role has the plugin "game" to run them.',
    );
  return roles
    .toSorted((a, b) => Number(b === front) - Number(a === front))
    .map((role) => {
      const builtIns = builtInsOf(role);
      if (role === front && roles.some(has('admin'))) builtIns.add('admin');
      const own =
        role === front ? listenerOf(builtIns, config) : { ...onFreePort(config), data: join(config.data, role.name) };
      return setupOf(role, builtIns, config, { ...own, ...shareOf(role, config, choice, gameRole) });
    });
}

/** The roles that a process runs, the front first. It gives nothing where there are no roles. */
export function setUpRoles(config: Config, choice: RoleChoice): RoleSetup[] | undefined {
  if (choice.role !== undefined) return [setUpRole(choice.role, config, choice)];
  return choice.roles && setUpAllRoles(config, choice);
}

/** The channels that those roles run. */
export const channelsFor = (config: Config, choice: RoleChoice): Config['channels'] =>
  setUpRoles(config, choice)?.flatMap((setup) => setup.config.channels) ?? config.channels;

/** Such as `GameServer-6`. It names a folder, so an ID is letters and digits. */
export function instanceName(role: string, id: RoleChoice['id']): string {
  if (id === undefined) return role;
  if (/^[\w.-]+$/.test(String(id))) return `${role}-${id}`;
  throw new RealmgateError('config', `An ID is letters and digits, not "${id}".`);
}
