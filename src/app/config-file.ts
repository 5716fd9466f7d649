import { dirname, resolve } from 'node:path';
import { messageOf, RealmgateError } from '../wire/index.js';
import { faultAt, type Locate } from './config-faults.js';
import { configSchema, parseConfig, type Config } from './config.js';
import { readYaml, type YamlFile } from './yaml-file.js';

export const DEFAULT_CONFIG_FILE = 'realmgate.yaml';

const VARIABLE = /\$(\$?)\{(\w+)\}/g;
const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

type ConfigValues = Record<string, unknown>;

const isFields = (value: unknown): value is ConfigValues =>
  value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;

/** A key that a spread copies, and that JSON and the schema pass over. */
const FILE_PORTS = Symbol('ports of the file');

/** Reads a YAML or JSON configuration. Its paths are relative to the file, or to `folder` if that is given. */
export function readConfig(file = DEFAULT_CONFIG_FILE, folder?: string): Config {
  const config = read(file, folder, (all) => all);
  const { listen, channels, room_port } = config;
  const others = [...channels, room_port].flatMap((one) => [one.port, 'bind' in one ? one.bind?.port : undefined]);
  const ports = [listen.port, listen.admin?.port, ...others];
  return Object.assign(config, { [FILE_PORTS]: ports });
}

/** Whether a port came from `readConfig`, and so is the real server's and no test's own choice. */
export const isPortOfFile = (config: object, port: number): boolean =>
  FILE_PORTS in config && Array.isArray(config[FILE_PORTS]) && config[FILE_PORTS].includes(port);

/** Reads only these keys, so that the others' variables need not be set. A misspelt key is still refused. */
export function readConfigKeys<Key extends keyof Config>(
  keys: Key[],
  file: string,
  folder?: string,
): Pick<Config, Key> {
  const isRead = ([key]: [string, unknown]) =>
    keys.some((one) => one === key) || !Object.hasOwn(configSchema.shape, key);
  return read(file, folder, (all) => Object.fromEntries(Object.entries(all).filter(isRead)));
}

/** Where the admin routes listen. It needs no variable but those of that address. */
export function readAdminAddress(file: string): { host: string; port: number; isTls: boolean } {
  let isTls = false;
  const { listen } = read(file, undefined, ({ listen = {}, tls }) => {
    isTls = Boolean(tls);
    if (!isFields(listen)) return { listen };
    return { listen: listen.admin ? { admin: listen.admin } : { ...listen, names: [] } };
  });
  return { ...(listen.admin ?? listen), isTls };
}

function read(file: string, folder: string | undefined, select: (all: ConfigValues) => ConfigValues): Config {
  try {
    const { values, locate, sourceAt } = readYaml(file);
    const given = withVariables(isFields(values) ? select(values) : (values ?? {}), locate);
    return parseConfig(asExpected(given, sourceAt), folder ?? dirname(resolve(file)), locate);
  } catch (error) {
    throw error instanceof RealmgateError ? error : new RealmgateError('config', `${file}: ${messageOf(error)}`);
  }
}

function mapValues(
  value: unknown,
  change: (value: unknown, path: PropertyKey[]) => unknown,
  path: PropertyKey[] = [],
): unknown {
  const inner = (item: unknown, key: PropertyKey) => mapValues(item, change, [...path, key]);
  if (Array.isArray(value)) return value.map(inner);
  if (!isFields(value)) return change(value, path);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
}

/** After parsing, so that a variable's text is only ever a value. `$${NAME}` stands for the text `${NAME}`. */
function withVariables(values: unknown, locate: Locate): unknown {
  return mapValues(values, (value, path) => {
    if (typeof value !== 'string') return value;
    return value.replace(VARIABLE, (whole, escape: string, name: string) => {
      const text = escape ? whole.slice(1) : process.env[name];
      if (typeof text === 'string') return text;
      throw new RealmgateError('config', faultAt(path, `The environment variable ${name} is not set.`, locate));
    });
  });
}

/**
 * YAML guesses each value's type from its look. Where a key needs another, read the value as that: the version `1.10`
 * as text, the port `${PORT}` as a number, and a key with all of its entries commented out as empty.
 */
function asExpected(values: unknown, sourceAt: YamlFile['sourceAt']): unknown {
  const types = new Map<string, string>();
  for (const issue of configSchema.safeParse(values).error?.issues ?? [])
    if (issue.code === 'invalid_type') types.set(JSON.stringify(issue.path), issue.expected);
  return mapValues(values, (value, path) => {
    const type = types.get(JSON.stringify(path));
    const text = typeof value === 'string' ? value.trim().toLowerCase() : '';
    if (value === null) return type === 'array' ? [] : type === 'object' ? {} : null;
    if (type === 'string') return sourceAt(path) ?? value;
    if (type === 'number' && /^\d+(\.\d+)?$/.test(text)) return Number(text);
    return type === 'boolean' && Object.hasOwn(BOOLEANS, text) ? BOOLEANS[text] : value;
  });
}
