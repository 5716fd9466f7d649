import { join } from 'node:path';
import { Admin, LINK_MINUTES, TOKEN_FILE } from '../admin/index.js';
import type { Realmgate } from '../app/index.js';
import { Game } from '../game/index.js';
import { Http } from '../http/index.js';
import { Data } from '../store/index.js';

const MOST_CHANNELS = 10;

/** Anything but a terminal may be a log that others read, so only a terminal gets a link that signs in. */
function dashboardLines(gate: Realmgate): string[] {
  if (!process.stderr.isTTY) return [`Dashboard: ${gate.use(Http).adminUrl}/dashboard/`];
  return [`Dashboard (this link works once, for ${LINK_MINUTES} minutes):`, `  ${gate.use(Admin).link()}`];
}

/** Where the server listens, and what to try next. */
export function banner(gate: Realmgate): string {
  const { url, adminUrl } = gate.use(Http);
  const { folder } = gate.use(Data);
  const channels = [...gate.use(Game).channels.values()];
  const listed = channels.slice(0, MOST_CHANNELS).map(({ id, host, port }) => `  ${id} (${host}) on TCP port ${port}`);
  if (channels.length > MOST_CHANNELS) listed.push(`  and ${channels.length - MOST_CHANNELS} more channels`);
  const isTokenInFile = folder && process.env.REALMGATE_ADMIN_TOKEN === undefined;
  const token = isTokenInFile ? `$(cat '${join(folder, TOKEN_FILE)}')` : '$REALMGATE_ADMIN_TOKEN';
  return [
    `Realmgate is listening on ${url}`,
    ...listed,
    '',
    ...dashboardLines(gate),
    '',
    'Try:',
    `  curl ${url}/lobby/servers`,
    `  curl ${adminUrl}/admin/channels -H "Authorization: Bearer ${token}"`,
    '',
  ].join('\n');
}
