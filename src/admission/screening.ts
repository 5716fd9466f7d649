import { acceptsVersion, type ChannelRow, type Directory } from '../directory/index.js';
import { refuse, type Refusal } from '../wire/index.js';

/** The refusal, if any, that a channel's row has for a client's version. */
export function screenVersion(directory: Directory, channel: ChannelRow, version?: string): Refusal | undefined {
  if (acceptsVersion(channel.versions, version)) return undefined;
  const accepted = channel.versions ?? [];
  const update_url = channel.update_url ?? directory.host(channel.parent)?.update_url;
  const message = `This channel takes client version ${accepted.join(' or ')}, and yours is ${version ?? 'not given'}.`;
  return { ...refuse('version', message), accepted, ...(update_url && { update_url }) };
}
