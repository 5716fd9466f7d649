import { refusalOf, type Application, type Identity } from '../../admission/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import type { Credentials, Verifier } from '../players.js';
import type { PlayersConfig } from '../settings.js';
import { GUEST_PREFIX, type Guests } from './guests.js';
import { BAD_TOKEN, jwtVerifier } from './jwt.js';
import type { Policy, Requirement } from './policy.js';

const NEEDS_LOGIN = refuse('auth', 'You need to log in.');
const NO_GUESTS = refuse('auth', 'This game takes no guests. You need to log in.');
const CANNOT_VERIFY = refuse('auth', 'This server cannot check logins.');

export const identityOf = ({ id, claims = {} }: Credentials): Identity => ({ id, claims });

/** Tells who a client is, and whether that is good enough for the service. */
export class Identities {
  readonly verifiers = new Set<Verifier>();
  readonly #own: Requirement | undefined;
  readonly #verifyJwt: ReturnType<typeof jwtVerifier> | undefined;
  readonly #guests: Guests;
  readonly #policy: Policy;
  readonly #warn: ThrottledLog;

  constructor({ auth }: PlayersConfig, guests: Guests, policy: Policy, warn: ThrottledLog) {
    this.#own = auth;
    this.#verifyJwt = auth?.jwt && jwtVerifier(auth.jwt, (cause) => warn({ cause }, 'Refused a token'));
    this.#guests = guests;
    this.#policy = policy;
    this.#warn = warn;
  }

  get isRequired(): boolean {
    return (this.#own ?? this.#policy.shared) !== undefined;
  }

  get allowsGuests(): boolean {
    return this.#own?.guests !== false && this.#policy.shared?.guests !== false;
  }

  /** Whether `identify` could find anything. */
  hasClue({ request }: Application): boolean {
    return request.token !== undefined || this.verifiers.size > 0;
  }

  /** Gives nothing for a client that claims to be nobody, or whose token nothing here reads. */
  async identify(application: Application): Promise<Identity | Refusal | undefined> {
    const { token } = application.request;
    if (token?.startsWith(GUEST_PREFIX)) return (await this.#guests.verify(token)) ?? BAD_TOKEN;
    let found: Credentials | Refusal | undefined;
    for (const verify of [...this.verifiers]) found ??= await verify(application);
    if (token !== undefined) found ??= await this.#verifyJwt?.(token);
    return found && 'id' in found ? identityOf(found) : found;
  }

  /** The refusal, if any, for someone who is this, or nobody. */
  screen(identity: Identity | undefined): Refusal | undefined {
    if (!identity) return this.isRequired ? this.#turnAway() : undefined;
    const { id, guest = false } = identity;
    if (!playerId.safeParse(id).success || id.startsWith(GUEST_PREFIX) !== guest) {
      this.#warn({}, `Refused an identity. Its id must be text of 1 to 256 characters, not starting "${GUEST_PREFIX}"`);
      return BAD_TOKEN;
    }
    return guest && !this.allowsGuests ? NO_GUESTS : this.screenBan(id);
  }

  screenBan(id: string | undefined): Refusal | undefined {
    const ban = this.#policy.bans.get(id);
    return ban && refusalOf(ban);
  }

  #turnAway(): Refusal {
    if (this.#own ?? this.verifiers.size > 0) return NEEDS_LOGIN;
    const advice = 'Give this process `auth` too, or end the requirement with DELETE /admin/auth';
    this.#warn({}, `Refused a client, since another process has required auth of this service. ${advice}`);
    return CANNOT_VERIFY;
  }
}
