import { UNAVAILABLE, type Admission, type Applicant } from '../admission/index.js';
import type { Directory } from '../directory/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { Session } from './game.js';

/** Reserves a seat elsewhere in the session's name, hands it the ticket and ends it here. */
export async function transfer(
  session: Session,
  to: string,
  { address, exempt, identity, request, isOpenAdmission }: Applicant,
  { directory, admission }: { directory: Directory; admission: Admission },
): Promise<Refusal | undefined> {
  if (isOpenAdmission) return refuse('request', 'A client that joined with no ticket cannot follow a transfer.');
  const channel = directory.channel(to);
  if (!channel?.owner || session.hasEnded) return UNAVAILABLE;
  const grant = await admission.admit(channel, {
    address,
    exempt,
    identity,
    request: { ...request, via: session.transport === 'tcp' ? 'tcp' : undefined, queue: false },
  });
  if (grant.status === 0) return grant;
  const { ticket } = grant;
  if (ticket === undefined) return refuse('request', "That channel's port is open, and takes no tickets.");
  if (!stillHere(session)) {
    admission.release(channel, ticket);
    return UNAVAILABLE;
  }
  session.notify({
    type: 'transfer',
    channel: to,
    ticket,
    ip: channel.ip,
    port: channel.port,
    ...(channel.tls && { tls: true }),
  });
  session.close('transferred', `You are moving to ${channel.name}.`);
  return undefined;
}

/** A held session would never get its ticket. */
const stillHere = (session: Session) => !session.hasEnded && !session.isHeld;
