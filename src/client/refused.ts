import { messageOf, RealmgateError, refuse, type Refusal, type RefusalReason } from '../wire/index.js';

/** The server said no, or could not be reached (`unavailable`). The message is fit to show to a player. */
export class Refused extends RealmgateError {
  override name = 'Refused';
  readonly reason: RefusalReason;
  /** With `version`: the versions that the channel takes. */
  readonly accepted: string[] | undefined;
  /** With `version`: where to get one of them. */
  readonly updateUrl: string | undefined;
  /** With `banned`: when the ban ends, in ISO 8601, unless it is for good. */
  readonly until: string | undefined;
  /** For a request about an account: what the player can mend. */
  readonly problem: Refusal['problem'];
  /** With `ticket`, for a resume: why the server has ended that session. */
  readonly closed: Refusal['closed'];

  constructor({ reason, message, accepted, update_url, until, problem, closed }: Refusal, options?: ErrorOptions) {
    super(reason === 'unavailable' || reason === 'limit' ? reason : 'forbidden', message, options);
    this.reason = reason;
    this.accepted = accepted;
    this.updateUrl = update_url;
    this.until = until;
    this.problem = problem;
    this.closed = closed;
  }
}

/** Socket.IO gives the gateway's answer to a refused handshake only as the text of an error. */
function limitIn(text: string): Refusal | undefined {
  try {
    const { code, message } = JSON.parse(text) as Record<string, unknown>;
    return code === 'limit' ? refuse(code, String(message)) : undefined;
  } catch {
    return undefined;
  }
}

/** For when no connection to the server came about. */
export function unreachable(url: URL, cause: unknown): Refused {
  const inner = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
  const isLate = inner instanceof Error && inner.name === 'AbortError';
  const detail = isLate ? 'it did not answer in time' : messageOf(inner);
  return new Refused(limitIn(detail) ?? refuse('unavailable', `Cannot reach ${url.origin}: ${detail}`), { cause });
}
