import { BAD_TICKET } from '../admission/index.js';
import type { ClosedNotice, Refusal } from '../wire/index.js';
import type { LiveSession } from './session.js';

interface Ended {
  closed: Omit<ClosedNotice, 'type'>;
  /** Its client asked for `explain_resume`. Other clients would read a second line after `NO` as frames. */
  wantsClosed: boolean;
  /** Kept after a transfer, since its stream ends with the ticket. */
  session?: LiveSession;
  until: number;
}

/** The resumable sessions that the server has lately ended, by ticket. A client may have dropped, and not know yet. */
export class EndedSessions {
  /** Oldest first. */
  readonly #byTicket = new Map<string, Ended>();
  readonly #milliseconds: number;

  constructor(seconds: number) {
    this.#milliseconds = seconds * 1000;
  }

  add(session: LiveSession, closed: Ended['closed']): void {
    this.forgetExpired();
    this.#byTicket.set(session.ticket, {
      closed,
      wantsClosed: session.request.explain_resume === true,
      session: session.activeTransfer?.isReserved ? session : undefined,
      until: performance.now() + this.#milliseconds,
    });
  }

  /** What a resume with this ticket is told. */
  refusalFor(ticket: string): Refusal {
    const ended = this.get(ticket);
    if (!ended) return BAD_TICKET;
    const { closed, wantsClosed } = ended;
    return { ...BAD_TICKET, message: closed.message || BAD_TICKET.message, ...(wantsClosed && { closed }) };
  }

  get(ticket: string): Ended | undefined {
    this.forgetExpired();
    return this.#byTicket.get(ticket);
  }

  /** The transferred sessions, which can still be resumed to collect their ticket. */
  sessions(): LiveSession[] {
    this.forgetExpired();
    return [...this.#byTicket.values()].flatMap(({ session }) => session ?? []);
  }

  forgetExpired(): void {
    const now = performance.now();
    for (const [ticket, { until }] of this.#byTicket) {
      if (until > now) return;
      this.#byTicket.delete(ticket);
    }
  }
}
