import { randomInt } from 'node:crypto';
import type { ChannelRow } from '../directory/index.js';
import type { RoomKind } from './settings.js';

/** Where clients reach a process's rooms by TCP. */
export type RoomAddress = Pick<ChannelRow, 'ip' | 'port' | 'tls'>;

/** An id names the room's process, so any other can reach the room without having heard of it. */
export const roomId = (kind: string, owner: string, number: number): string => `${kind}.${owner}.${number}`;

export function parseRoomId(id: string): { kind: string; owner: string } | undefined {
  const [, kind, owner] = /^([\w-]{1,32})\.(\w+)\.\d{1,15}$/.exec(id) ?? [];
  return kind === undefined || owner === undefined ? undefined : { kind, owner };
}

type RowSettings = Pick<RoomKind, 'kind' | 'host' | 'max_connections' | 'versions' | 'rule' | 'update_url'>;

/** The row that the directory gives for a room. */
export const roomRow = (id: string, owner: string, kind: RowSettings, address: RoomAddress): ChannelRow => ({
  id,
  kind: kind.kind,
  name: kind.kind,
  parent: kind.host,
  owner,
  ip: address.ip,
  port: address.port,
  tls: address.tls,
  max_connections: kind.max_connections,
  versions: kind.versions ?? null,
  rule: kind.rule ?? null,
  update_url: kind.update_url ?? null,
  connections: 0,
  is_offline: false,
  drain: null,
  listed: false,
  check: null,
  epoch: 0,
  temporary: true,
});

/** For the steps of a join that come before any room is known. */
export const standInRow = (id: string): ChannelRow =>
  roomRow(id, '', { kind: '', host: '', max_connections: 0 }, { ip: null, port: 0, tls: false });

/** No vowels, so that a code spells no word, and none of 0, 1, 2, 5, 8 and L, which pass for other characters. */
const CODE_CHARACTERS = '34679BCDFGHJKMNPQRSTVWXZ';
const CODE_LENGTH = 8;

export const newCode = (): string =>
  Array.from({ length: CODE_LENGTH }, () => CODE_CHARACTERS.charAt(randomInt(CODE_CHARACTERS.length))).join('');

/** People type a code in either case, in groups, or with a full-width keyboard. */
export const plainCode = (typed: string): string => typed.normalize('NFKC').replace(/[\s-]/g, '').toUpperCase();
