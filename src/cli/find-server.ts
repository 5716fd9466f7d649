import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TOKEN_FILE } from '../admin/index.js';
import { readAdminAddress, readConfigKeys } from '../app/index.js';
import { localUrl } from '../net/index.js';
import { decodeText } from '../text-files/index.js';
import { RealmgateError } from '../wire/index.js';
import { configFileOf, type LaunchFlags } from './launch.js';

/** The admin address of the server that runs this configuration. */
export function findUrl(flags: LaunchFlags): string {
  const [file] = configFileOf(flags);
  const { host, port, isTls } = readAdminAddress(file);
  if (port === 0) throw new RealmgateError('config', 'The server listens on any free port, so give its --url.');
  return localUrl(host, port, isTls);
}

/** Its admin token, which is in `data` or in a role's folder there. */
export function findToken(flags: LaunchFlags): string {
  const { data } = readConfigKeys(['data'], ...configFileOf(flags));
  const folders = ['.', ...(existsSync(data) ? readdirSync(data) : [])];
  const file = folders.map((folder) => join(data, folder, TOKEN_FILE)).find((path) => existsSync(path));
  if (file) return decodeText(readFileSync(file), { file });
  throw new RealmgateError('unauthorized', `There is no admin token in ${data}. Set REALMGATE_ADMIN_TOKEN.`);
}
