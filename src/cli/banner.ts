import { dirname, join } from 'node:path';
import { Admin, LINK_MINUTES, TOKEN_FILE } from '../admin/index.js';
import type { Realmgate } from '../app/index.js';
import { Game } from '../game/index.js';
import { Pages } from '../gateway/index.js';
import { Http } from '../http/index.js';
import { Workers } from '../net/index.js';
import { Plugins } from '../plugins/index.js';
import { Data } from '../store/index.js';

const MOST_CHANNELS = 10;

export interface ListedChannel {
  id: string;
  host: string;
  port: number;
}

export const channelsOf = (gate: Realmgate): ListedChannel[] =>
  gate.each(Game).flatMap((game) => Array.from(game.channels.values(), ({ id, host, port }) => ({ id, host, port })));

function channelLines(channels: ListedChannel[]): string[] {
  const lines = channels.slice(0, MOST_CHANNELS).map(({ id, host, port }) => `  ${id} (${host}) on TCP port ${port}`);
  return channels.length > MOST_CHANNELS ? [...lines, `  and ${channels.length - MOST_CHANNELS} more channels`] : lines;
}

/** Anything but a terminal may be a log that others read, so only a terminal gets a link that signs in. */
function dashboardLines(gate: Realmgate, isTerminal: boolean): string[] {
  if (!isTerminal) return ['', `Dashboard: ${gate.use(Http).adminUrl}/dashboard/`];
  return ['', `Dashboard (this link works once, for ${LINK_MINUTES} minutes):`, `  ${gate.use(Admin).link()}`];
}

/** It says where the token is, and never what it is. */
function adminExample(gate: Realmgate): string {
  const { folder: own } = gate.use(Data);
  // A worker's folder is inside its parent's, which has the token.
  const folder = own && gate.each(Workers).length > 0 ? dirname(own) : own;
  const isTokenInFile = folder && process.env.REALMGATE_ADMIN_TOKEN === undefined;
  const token = isTokenInFile ? `$(cat '${join(folder, TOKEN_FILE)}')` : '$REALMGATE_ADMIN_TOKEN';
  return `  curl ${gate.use(Http).adminUrl}/admin/channels -H "Authorization: Bearer ${token}"`;
}

/** Where the server listens, and what to try next. It speaks only of what this role runs. */
export function banner(gate: Realmgate, channels: ListedChannel[], isTerminal: boolean): string {
  const [workers] = gate.each(Workers);
  const running = gate.use(Plugins).list();
  const from = (plugin: string, lines: () => string[]) => (running.some(({ name }) => name === plugin) ? lines() : []);
  const examples = [
    ...from('gateway', () => [`  curl ${gate.url}/lobby/servers`]),
    ...from('admin', () => [adminExample(gate)]),
  ];
  return [
    `Realmgate is listening on ${gate.url}${workers ? ` with ${workers.count} worker${workers.count === 1 ? '' : 's'}` : ''}`,
    ...channelLines(channels),
    ...gate.each(Pages).flatMap((pages) => pages.list().flatMap((path) => ['', `Play: ${gate.url}${path}`])),
    ...from('admin', () => dashboardLines(gate, isTerminal)),
    ...(examples.length ? ['', 'Try:', ...examples] : []),
    '',
  ].join('\n');
}
