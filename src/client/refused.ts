import { messageOf, RealmgateError, refuse, type Refusal, type RefusalReason } from '../wire/index.js';

/** The server said no, or could not be reached (`unavailable`). The message is fit to show to a player. */
export class Refused extends RealmgateError {
  override name = 'Refused';
  readonly reason: RefusalReason;
  /** With `version`: the versions that the channel takes. */
  readonly accepted: string[] | undefined;
  /** With `version`: where to get one of them. */
  readonly updateUrl: string | undefined;

  constructor({ reason, message, accepted, update_url }: Refusal, options?: ErrorOptions) {
    super(reason === 'unavailable' || reason === 'limit' ? reason : 'forbidden', message, options);
    this.reason = reason;
    this.accepted = accepted;
    this.updateUrl = update_url;
  }
}

/** For when the server gave no answer at all. */
export function unreachable(url: URL, cause: unknown): Refused {
  const detail = messageOf(cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause);
  return new Refused(refuse('unavailable', `Cannot reach ${url.origin}: ${detail}`), { cause });
}
