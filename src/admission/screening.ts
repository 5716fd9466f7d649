import { acceptsVersion, type ChannelRow, type Directory } from '../directory/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { Hooks } from './hooks.js';
import type { Applicant } from './pass.js';

const UNRULED = refuse('rule', 'This channel has a rule, and its server has no plugin that can check it.');

export function wrongVersion(directory: Directory, channel: ChannelRow, version: string | undefined): Refusal {
  const accepted = channel.versions ?? [];
  const update_url = channel.update_url ?? directory.host(channel.parent)?.update_url;
  const wanted = accepted.length ? `client version ${accepted.join(' or ')}` : 'another client version';
  const message = `This channel takes ${wanted}, and yours is ${version ?? 'not given'}.`;
  return { ...refuse('version', message), accepted, ...(update_url && { update_url }) };
}

/** The refusal, if any, that a channel's row has for a client's version. */
export const screenVersion = (directory: Directory, channel: ChannelRow, version?: string): Refusal | undefined =>
  acceptsVersion(channel.versions, version) ? undefined : wrongVersion(directory, channel, version);

/** Every check that comes before a seat. It may be slow, and changes nothing. */
export async function screen(applicant: Applicant, directory: Directory, hooks: Hooks): Promise<Refusal | undefined> {
  const { channel, request, isOpenAdmission } = applicant;
  const hasRule = (channel.rule ?? directory.host(channel.parent)?.rule ?? null) !== null;
  const refusal =
    (isOpenAdmission ? undefined : screenVersion(directory, channel, request.version)) ??
    (await hooks.check(applicant));
  return refusal ?? (hasRule && !applicant.ruled ? UNRULED : undefined);
}
