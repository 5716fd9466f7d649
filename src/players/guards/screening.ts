import type { Applicant, Identity } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import { RealmgateError, type Refusal } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import { identityOf, type Identities } from '../identity/identities.js';
import { BAD_TOKEN } from '../identity/jwt.js';
import type { Credentials, Login, Players } from '../players.js';
import type { Names } from '../registry.js';
import type { EntryRules } from './entry-rules.js';

export type Chooser = Parameters<Players['choose']>[0];
/** A promise only where there is something to wait for, so a client with no token costs none. */
export type Verdict = Refusal | undefined | Promise<Refusal | undefined>;

/** The checks of a login, in order: identity, the choice of player, bans and rules. They disturb no session. */
export class Screening {
  readonly #identities: Identities;
  readonly #rules: EntryRules;
  readonly #choosers: Names<Chooser>;
  /** The rules that an applicant was tested on, as JSON. */
  readonly #tested = new WeakMap<Applicant, string>();

  constructor(identities: Identities, rules: EntryRules, choosers: Names<Chooser>) {
    this.#identities = identities;
    this.#rules = rules;
    this.#choosers = choosers;
  }

  /** Fills in `applicant.identity`. */
  identify(applicant: Applicant): Verdict {
    if (applicant.identity ?? (applicant.isOpenAdmission || !this.#identities.hasClue(applicant))) return undefined;
    return this.#identities.identify(applicant).then((found) => {
      if (found && 'status' in found) return found;
      applicant.identity = found;
      return undefined;
    });
  }

  /** Fills in `applicant.player`, and then checks. */
  choose(applicant: Applicant): Verdict {
    const { identity, request, channel } = applicant;
    if (!identity || applicant.player !== undefined) return this.check(applicant);
    return (
      this.#identities.screen(identity) ??
      this.#playerOf({ identity, request, channel: { id: channel.id, host: channel.parent } }).then((player) => {
        applicant.player = player;
        return this.check(applicant);
      })
    );
  }

  /** It runs again before entering, since a ticket or a place in a queue may be older than a ban or a rule. */
  check(applicant: Applicant): Verdict {
    const { identity, player, channel } = applicant;
    const rules = this.#rules.of(channel.id);
    applicant.ruled = true;
    if (applicant.isOpenAdmission && !identity) {
      if (this.#identities.isRequired || rules.length > 0) applicant.restricted = true;
      return undefined;
    }
    const refusal = this.screen(identity, player);
    if (refusal ?? rules.length === 0) return refusal;
    const text = JSON.stringify(rules);
    if (this.#tested.get(applicant) === text) return undefined;
    this.#tested.set(applicant, text);
    return this.#rules.screen(rules, identity, player);
  }

  /** All of that for a session that logs in by a plugin's own packet. */
  async checkSession(
    session: Session,
    who: Credentials | string,
  ): Promise<Refusal | { identity: Identity; player?: string }> {
    const { address, channel, request } = session;
    const identity =
      typeof who === 'string'
        ? ((await this.#identities.identify({ address, exempt: false, request: { token: who } })) ?? BAD_TOKEN)
        : { ...identityOf(who), guest: session.identity?.id === who.id && session.identity.guest };
    if ('status' in identity) return identity;
    const unfit = this.#identities.screen(identity);
    if (unfit) return unfit;
    const player = await this.#playerOf({ identity, channel, request });
    const refusal =
      this.screen(identity, player) ?? (await this.#rules.screen(this.#rules.of(channel.id), identity, player));
    return refusal ?? { identity, player };
  }

  /** The checks that need only memory. */
  screen(identity: Identity | undefined, player: string | undefined): Refusal | undefined {
    return this.#identities.screen(identity) ?? this.#identities.screenBan(player);
  }

  async #playerOf(login: Login): Promise<string | undefined> {
    const chooser = this.#choosers.get('player');
    if (!chooser) return login.identity.id;
    const id = await chooser(login);
    if (id === undefined || playerId.safeParse(id).success) return id;
    throw new RealmgateError('plugin', "A player's id must be text of 1 to 256 characters.");
  }
}
