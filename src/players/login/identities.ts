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

/** Starts the token of every account, and the id of each that has no guest's id. */
export const ACCOUNT_PREFIX = 'account:';

/** What accounts and links add to telling who a client is. */
export interface AccountChecks {
  verifyToken(token: string): Promise<Identity | Refusal>;
  /** A guest's token stops working once the guest is linked. */
  checkGuest(guest: Identity): Promise<Identity | Refusal>;
  /** Follows the link from what a plugin or a login service has verified. */
  identityOf(credentials: Credentials): Promise<Identity | Refusal>;
  /** Refuses a login from before a new password. It makes no query. */
  checkEnded(identity: Identity): Refusal | undefined;
}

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
  accountChecks?: AccountChecks;
  readonly #deps: IdentitiesDeps;
  readonly #verifyJwt: ReturnType<typeof jwtVerifier> | undefined;

  constructor(deps: IdentitiesDeps) {
    const { auth, warn } = (this.#deps = deps);
    this.#verifyJwt = auth?.jwt && jwtVerifier(auth.jwt, warn);
  }

  get isRequired(): boolean {
    return (this.#deps.auth ?? this.#deps.sharedAuth.requirement) !== undefined;
  }

  get allowsGuests(): boolean {
    return this.#deps.auth?.guests !== false && this.#deps.sharedAuth.requirement?.guests !== false;
  }

  /** Another process's accounts count here too, or the token of a linked guest would still open its player. */
  get #accounts(): AccountChecks | undefined {
    const { auth, sharedAuth } = this.#deps;
    return (auth?.accounts ?? sharedAuth.requirement?.accounts) && this.accountChecks;
  }

  /** Whether `identify` could find anything. */
  mayIdentify({ request }: Application): boolean {
    return request.token !== undefined || this.verifiers.size > 0;
  }

  /** Gives nothing for a client that claims to be nobody, or whose token nothing here reads. */
  async identify(application: Application): Promise<Identity | Refusal | undefined> {
    const { token } = application.request;
    const accounts = this.#accounts;
    if (token?.startsWith(GUEST_PREFIX)) {
      const guest = await this.#deps.guests.verify(token);
      return guest ? (accounts?.checkGuest(guest) ?? guest) : BAD_TOKEN;
    }
    if (accounts && token?.startsWith(ACCOUNT_PREFIX)) return accounts.verifyToken(token);
    let found: Credentials | Refusal | undefined;
    for (const verify of [...this.verifiers]) found ??= await verify(application);
    if (token !== undefined) found ??= await this.#verifyJwt?.(token);
    return found && 'id' in found ? this.identityOf(found) : found;
  }

  identityOf(credentials: Credentials): Identity | Promise<Identity | Refusal> {
    const { id, claims = {} } = credentials;
    return this.#accounts?.identityOf(credentials) ?? { id, claims };
  }

  /** Applies the `auth` requirement, and the bans of the identity and of its player. It makes no query. */
  check(identity: Identity | undefined, player?: string): Refusal | undefined {
    if (!identity) return this.isRequired ? this.#refuseAnonymous() : this.checkBan(player);
    const { id, guest, subject } = identity;
    if (!playerId.safeParse(id).success || !this.#mayHaveId(identity)) {
      const reserved = this.#accounts ? `"${GUEST_PREFIX}" or "${ACCOUNT_PREFIX}"` : `"${GUEST_PREFIX}"`;
      this.#deps.warn({}, `Refused an identity. Its id must be text of 1 to 256 characters, not starting ${reserved}`);
      return BAD_TOKEN;
    }
    if (guest && !this.allowsGuests) return NO_GUESTS;
    return this.checkBan(id) ?? this.checkBan(subject) ?? this.checkBan(player) ?? this.#accounts?.checkEnded(identity);
  }

  /** A name that a player has typed into a plugin or a login service must not pass for a guest's or an account's id. */
  #mayHaveId({ id, guest = false, account, subject }: Identity): boolean {
    if (this.#accounts && (account ?? subject)) return true;
    return id.startsWith(GUEST_PREFIX) === guest && !(this.#accounts && id.startsWith(ACCOUNT_PREFIX));
  }

  checkBan(id: string | undefined): Refusal | undefined {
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
