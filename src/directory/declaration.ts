import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { portNumber } from '../net/index.js';
import type { Doc, Fields } from '../store/index.js';
import { versionList } from './versions.js';

export const label = z.string().trim().min(1).max(100);
export const channelId = label.refine((id) => Buffer.byteLength(id) <= 120, 'An id is at most 120 bytes');
/** Session ids are 16 bits wide. */
export const MOST_SEATS = 65535;
export const seatLimit = z.int().min(0).max(MOST_SEATS);
export const ruleText = z.string().trim().min(1);
export const updateUrl = z.url().max(2000);

/** The keys of a channel that go into its row. */
export const declarationKeys = {
  id: channelId,
  host: label,
  name: label.optional(),
  ip: z.string().trim().min(1).max(253).optional(),
  port: portNumber.default(0),
  max_connections: seatLimit.default(1000),
  versions: versionList.optional(),
  listed: z.boolean().default(true),
  rule: ruleText.optional(),
  update_url: updateUrl.optional(),
  tls: z.boolean().default(false),
};

export type Declaration = z.output<z.ZodObject<typeof declarationKeys>> & {
  /** A running process that is handing the channel over. */
  takenFrom?: string | undefined;
};

/** The fields of the row that only the configuration decides, and no operator can change. */
export const placeOf = ({ id, host, name = id, ip, port, tls }: Declaration): Fields => ({
  parent: host,
  name,
  ip: ip ?? null,
  port,
  tls,
});

const earlier = z.record(z.string(), z.unknown()).catch({});

/**
 * The fields that an operator may also change. The row remembers what the file said at the last start, so a value in
 * the file replaces the operator's only when it was itself edited.
 */
export function mergeSwitches(declaration: Declaration, row: Doc | undefined): { fields: Fields; overrides: Fields } {
  const { max_connections, versions = null, listed, rule = null, update_url = null } = declaration;
  const declared: Fields = { max_connections, versions, listed, rule, update_url };
  const lastDeclared = earlier.parse(row?.declared);
  const overrides: Fields = {};
  for (const [name, value] of Object.entries(declared)) {
    const stored = row?.[name];
    const isUnedited = isDeepStrictEqual(lastDeclared[name], value);
    if (isUnedited && stored !== undefined && !isDeepStrictEqual(stored, value)) overrides[name] = stored;
  }
  return { fields: { ...declared, ...overrides, declared }, overrides };
}
