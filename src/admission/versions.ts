import { acceptsVersion, type ChannelRow, type Directory } from '../directory/index.js';
import { refuse, type Refusal } from '../wire/index.js';

export function wrongVersion(directory: Directory, channel: ChannelRow, version: string | undefined): Refusal {
  const accepted = channel.versions ?? [];
  const update_url = channel.update_url ?? directory.host(channel.parent)?.update_url;
  const wanted = accepted.length ? `client version ${accepted.join(' or ')}` : 'another client version';
  const message = `This channel takes ${wanted}, and yours is ${version ?? 'not given'}.`;
  return { ...refuse('version', message), accepted, ...(update_url && { update_url }) };
}

/** The refusal, if any, that a channel's row has for a client's version. */
export const checkVersion = (directory: Directory, channel: ChannelRow, version?: string): Refusal | undefined =>
  acceptsVersion(channel.versions, version) ? undefined : wrongVersion(directory, channel, version);
