import { refusalOf, type Application, type Bans, type Identity } from '../../admission/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import type { Credentials, Verifier } from '../players.js';
import type { PlayersConfig } from '../settings.js';
import { GUEST_PREFIX, type Guests } from './guests.js';
import { BAD_TOKEN, jwtVerifier } from './jwt.js';
import type { SharedAuth } from './shared-auth.js';

const NEEDS_LOGIN = refuse('auth', 'You need to log in.');
const NO_GUESTS = refuse('auth', 'This game takes no guests. You need to log in.');
const CANNOT_VERIFY = refuse('auth', 'This server cannot check logins.');

export const identityOf = ({ id, claims = {} }: Credentials): Identity => ({ id, claims });

interface IdentitiesDeps {
  /** This process's own configuration. */
  auth: PlayersConfig['auth'];
  sharedAuth: SharedAuth;
  guests: Guests;
  bans: Bans;
  warn: ThrottledLog;
}

/** Tells who a client is, and whether the service lets that identity in. */
export class Identities {
  readonly verifiers = new Set<Verifier>();
  readonly #deps: IdentitiesDeps;
  readonly #verifyJwt: ReturnType<typeof jwtVerifier> | undefined;

  constructor(deps: IdentitiesDeps) {
    const { auth, warn } = (this.#deps = deps);
    this.#verifyJwt = auth?.jwt && jwtVerifier(auth.jwt, (cause) => warn({ cause }, 'Refused a token'));
  }

  get isRequired(): boolean {
    return (this.#deps.auth ?? this.#deps.sharedAuth.requirement) !== undefined;
  }

  get allowsGuests(): boolean {
    return this.#deps.auth?.guests !== false && this.#deps.sharedAuth.requirement?.guests !== false;
  }

  /** Whether `identify` could find anything. */
  mayIdentify({ request }: Application): boolean {
    return request.token !== undefined || this.verifiers.size > 0;
  }

  /** Gives nothing for a client that claims to be nobody, or whose token nothing here reads. */
  async identify(application: Application): Promise<Identity | Refusal | undefined> {
    const { token } = application.request;
    if (token?.startsWith(GUEST_PREFIX)) return (await this.#deps.guests.verify(token)) ?? BAD_TOKEN;
    let found: Credentials | Refusal | undefined;
    for (const verify of [...this.verifiers]) found ??= await verify(application);
    if (token !== undefined) found ??= await this.#verifyJwt?.(token);
    return found && 'id' in found ? identityOf(found) : found;
  }

  /** Applies the `auth` requirement, and the bans of the identity and of its player. It makes no query. */
  check(identity: Identity | undefined, player?: string): Refusal | undefined {
    if (!identity) return this.isRequired ? this.#refuseAnonymous() : this.#checkBan(player);
    const { id, guest = false } = identity;
    if (!playerId.safeParse(id).success || id.startsWith(GUEST_PREFIX) !== guest) {
      this.#deps.warn(
        {},
        `Refused an identity. Its id must be text of 1 to 256 characters, not starting "${GUEST_PREFIX}"`,
      );
      return BAD_TOKEN;
    }
    return guest && !this.allowsGuests ? NO_GUESTS : (this.#checkBan(id) ?? this.#checkBan(player));
  }

  #checkBan(id: string | undefined): Refusal | undefined {
    const ban = this.#deps.bans.get(id);
    return ban && refusalOf(ban);
  }

  #refuseAnonymous(): Refusal {
    if (this.#deps.auth ?? this.verifiers.size > 0) return NEEDS_LOGIN;
    const advice = 'Give this process `auth` too, or end the requirement with DELETE /admin/auth';
    this.#deps.warn({}, `Refused a client, since another process has required auth of this service. ${advice}`);
    return CANNOT_VERIFY;
  }
}
