import { UNAVAILABLE, type Admission, type Application, type Pass } from '../admission/index.js';
import type { ChannelRow, Directory } from '../directory/index.js';
import { playUrl, refuse, type Refusal, type TransferNotice } from '../wire/index.js';
import type { LiveSession } from './session.js';

/** How long the old session may go on once the new seat is reserved. */
const GRACE_MS = 2000;

export interface TransferDeps {
  directory: Directory;
  admission: Admission;
}

/** What a session's client applies to another channel with, or why it cannot move. */
export function transferApplication(session: LiveSession, pass: Pass, to: string | undefined): Application | Refusal {
  const { address, exempt, identity, request, isOpenAdmission } = pass.applicant;
  if (session.activeTransfer) return refuse('request', 'This session is being transferred already.');
  if (isOpenAdmission) return refuse('request', 'A client that joined with no ticket cannot follow a transfer.');
  if (!session.hearsNotices)
    return refuse(
      'request',
      "This channel's protocol has no notices to carry a ticket. Feather needs a notice_header.",
    );
  if (session.hasEnded) return UNAVAILABLE;

  const oldTarget = { host: undefined, port: undefined, host_name: undefined };
  const { transport } = session;
  const via = transport === 'tcp' || transport === 'websocket' ? transport : undefined;
  return {
    address,
    exempt,
    identity,
    from: session.channel.id,
    request: { ...request, ...oldTarget, channel: to, via, queue: false },
  };
}

/**
 * Moves one session's client to another channel, in two steps. `start` reserves the seat, and changes nothing here if
 * it fails. After that the session ends, once the packets that are on their way have been handled and answered.
 */
export class Transfer {
  /** The client has confirmed the ticket by saying goodbye. */
  isConfirmed = false;
  readonly #session: LiveSession;
  readonly #pass: Pass;
  readonly #deps: TransferDeps;
  #reserved?: { channel: ChannelRow; notice: TransferNotice };
  #hasSentTicket = false;

  constructor(session: LiveSession, pass: Pass, deps: TransferDeps) {
    this.#session = session;
    this.#pass = pass;
    this.#deps = deps;
  }

  get isReserved(): boolean {
    return this.#reserved !== undefined;
  }

  async start(to: string, application: Application): Promise<Refusal | undefined> {
    const { directory, admission } = this.#deps;
    const channel = directory.channel(to);
    if (!channel?.owner) return UNAVAILABLE;

    const grant = await admission.reserve(channel, application);
    if (grant.status === 0) return grant;
    const { ticket } = grant;
    if (ticket === undefined) return refuse('request', "That channel's port is open, and takes no tickets.");
    if (this.#pass.hasEnded) {
      admission.release(channel, ticket);
      return UNAVAILABLE;
    }
    this.follow(channel, ticket);
    return undefined;
  }

  /** The second step, for a seat that is reserved. */
  follow(channel: ChannelRow, ticket: string): void {
    const { id, ip, port, tls } = channel;
    this.#reserved = { channel, notice: { type: 'transfer', channel: id, ticket, ip, port, ...(tls && { tls }) } };
    this.#scheduleEnd(channel.name);
  }

  /** Sends the ticket, unless it has been sent. The session calls this before it closes. */
  sendTicket(): void {
    if (this.#hasSentTicket || !this.#reserved) return;
    this.#hasSentTicket = true;
    const { notice } = this.#reserved;
    const { gatewayUrl } = this.#session;
    this.#session.sendNotice(gatewayUrl ? { ...notice, url: playUrl(gatewayUrl, notice.channel) } : notice);
  }

  /** Handles the client's goodbye. Returns true if it confirms the ticket, and false if the client is just leaving. */
  confirm(): boolean {
    this.isConfirmed = this.#hasSentTicket;
    if (this.isConfirmed) void this.#endWhenAnswered();
    return this.isConfirmed;
  }

  /** Whether the seat still waits for a client that may not have its ticket. */
  async isPending(): Promise<boolean> {
    if (this.isConfirmed || !this.#reserved) return false;
    const { channel, notice } = this.#reserved;
    return (await this.#deps.admission.wait(channel, notice.ticket)).status === 1;
  }

  #scheduleEnd(name: string): void {
    // A kick, a drain or the client's own arrival may end the session sooner, and it has still been transferred.
    this.#pass.fixEnding('transferred', `You are moving to ${name}.`);
    const deadline = setTimeout(() => this.#session.close(), GRACE_MS);
    this.#pass.onEnd(() => clearTimeout(deadline));
    if (this.#session.request.confirms_transfers === true) this.sendTicket();
    else void this.#endWhenAnswered();
  }

  async #endWhenAnswered(): Promise<void> {
    // Code that awaited the transfer runs first, even if it is no handler.
    await new Promise(setImmediate);
    await this.#session.handlersFinished();
    this.#session.close();
  }
}
