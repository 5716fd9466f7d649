import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import {
  DEFAULT_CONFIG_FILE,
  DEFAULT_ROLES_FILE,
  readConfig,
  readRoles,
  workerCount,
  type RoleChoice,
  type Config,
} from '../app/index.js';
import { packagePath } from '../package/index.js';
import { RealmgateError, suggest } from '../wire/index.js';

const EXAMPLE = packagePath('examples/realmgate.yaml');

/** NoahGameFrame's words, and the options that they stand for. */
const WORDS = { Server: 'role', ID: 'id', Plugin: 'roles' } as const;

export interface LaunchFlags {
  config?: string;
  roles?: string;
  role?: string;
  id?: string;
  port?: number;
  workers?: Config['workers'];
}

/** What the command line and the files that it names ask for. */
export interface Launch extends RoleChoice {
  config: Config;
  /** There is no configuration, and this file stands in. */
  example?: string;
  /** The files that it was read from, or would be if they were there. */
  files: string[];
}

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Expected a number from 0 to 65535.');
}

function workersOf(text: string): Config['workers'] {
  const { data, error } = workerCount.safeParse(text);
  if (error) throw new InvalidArgumentError('Expected a number from 1 to 256, or auto.');
  return data;
}

export const withLaunchFlags = (command: Command): Command =>
  command
    .argument('[words...]', 'Server=<role>, ID=<id> and Plugin=<file>, in place of --role, --id and --roles')
    .option(
      '-c, --config <file>',
      `YAML or JSON configuration (default: ./${DEFAULT_CONFIG_FILE}, or else the example)`,
    )
    .option('--roles <file>', `the list of roles (default: ./${DEFAULT_ROLES_FILE}, if there is one)`)
    .option('--role <name>', 'only this role (default: all, in one process)')
    .option('--id <id>', 'tells one process of a role from another')
    .option('-p, --port <port>', 'in place of listen.port', portOf)
    .option(
      '-w, --workers <count>',
      'in place of workers: how many processes to run, or auto for one a core',
      workersOf,
    );

export function withWords(flags: LaunchFlags, words: string[]): LaunchFlags {
  const all = { ...flags };
  for (const word of words) {
    const [, name = word, value = ''] = /^([^=]*)=(.*)$/s.exec(word) ?? [];
    const [, key] = Object.entries(WORDS).find(([known]) => known.toLowerCase() === name.toLowerCase()) ?? [];
    const fault = (message: string) => new RealmgateError('config', `"${word}": ${message}`);
    if (!key) throw fault(`Expected Server=, ID= or Plugin=.${suggest(name, Object.keys(WORDS))}`);
    if (!value) throw fault('This needs a value after "=", with no space between.');
    if ((all[key] ??= value) !== value) throw fault(`It contradicts "${all[key]}".`);
  }
  return all;
}

/** The configuration that the flags stand for, and the folder of its paths if that is not the file's own. */
export function configFileOf({ config }: LaunchFlags): [file: string, folder?: string] {
  if (config !== undefined || existsSync(DEFAULT_CONFIG_FILE)) return [config ?? DEFAULT_CONFIG_FILE];
  // The example's data belongs in the working folder.
  return [EXAMPLE, process.cwd()];
}

const rolesFilesOf = ({ config = '.', roles }: LaunchFlags) =>
  roles === undefined ? [join(dirname(config), DEFAULT_ROLES_FILE), DEFAULT_ROLES_FILE] : [roles];

/** The roles, and the chosen one as they spell it. */
export function choiceOf(flags: LaunchFlags): RoleChoice {
  const file = flags.roles ?? rolesFilesOf(flags).find((one) => existsSync(one));
  const roles = file === undefined ? undefined : readRoles(file);
  const role = roles?.find(({ name }) => name.toLowerCase() === flags.role?.toLowerCase())?.name ?? flags.role;
  return { roles, role, id: flags.id };
}

export function readLaunch(words: string[], given: LaunchFlags): Launch {
  const flags = withWords(given, words);
  const [file, folder] = configFileOf(flags);
  const example = folder === undefined ? undefined : file;
  const config = readConfig(file, folder);
  // The example's plugins lie in the package.
  if (example) config.root = dirname(example);
  config.listen.port = flags.port ?? config.listen.port;
  config.workers = flags.workers ?? config.workers;
  const files = [flags.config ?? DEFAULT_CONFIG_FILE, ...rolesFilesOf(flags)];
  return { ...choiceOf(flags), config, example, files };
}
