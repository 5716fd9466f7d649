import { UNAVAILABLE, type Applicant, type Application } from '../admission/index.js';
import type { Parties } from '../parties/index.js';
import { faultsOf, validate, withTimeout, type Scope } from '../plugins/index.js';
import type { GroupTransfers, Presence } from '../presence/index.js';
import type { RoomJoins } from '../rooms/index.js';
import { isDeclined, malformed, messageOf, RealmgateError, refuse } from '../wire/index.js';
import type { JoinRequest, Refusal } from '../wire/index.js';
import type { MatchApplicant, MatchMode, Trait } from './matchmaker.js';
import { compilePairRule, type Contender } from './pair-rule.js';
import type { AskQueues, Candidate, MatchGrant, MatchRequest } from './requests.js';
import { memberRefused } from './seating.js';
import { modeSettings, trait, type ModeSettings } from './settings.js';

export const NO_SUCH_MODE = refuse('unavailable', 'There is no such kind of match. Letter case counts in its name.');
const NOT_RATED = refuse('unavailable', 'You could not be rated just now. Try again shortly.');
const NOT_LEADER = refuse('rule', "Only a party's leader can make it wait for a match.");
/** Far beyond any rating, and low enough for sums and rules to stay exact. */
const LARGEST_RATING = 1e12;

/** A mode that a plugin of this process has added. */
export interface OwnMode {
  settings: ModeSettings;
  /** It never rejects. */
  rate(applicant: MatchApplicant): Promise<Contender | Refusal>;
}

/** Throws if the mode is wrong. */
export function ownMode(scope: Scope, { rating = () => 0, traits = {}, ...rest }: MatchMode): OwnMode {
  const settings = validate(modeSettings, { ...rest, traits: Object.keys(traits) });
  const { name } = settings;
  if ([rating, ...Object.values(traits)].some((read) => typeof read !== 'function'))
    throw new RealmgateError('invalid', `The rating and each trait of the mode "${name}" must be a function.`);
  try {
    compilePairRule(settings, () => undefined);
  } catch (cause) {
    throw new RealmgateError('rule', `The rule of the mode "${name}" is wrong. ${messageOf(cause)}`, { cause });
  }

  async function rate(applicant: MatchApplicant): Promise<Contender | Refusal> {
    try {
      const values: Record<string, Trait> = {};
      const rated = { rating: await rating(applicant), traits: values };
      if (typeof rated.rating !== 'number' || !(Math.abs(rated.rating) <= LARGEST_RATING))
        throw new RealmgateError('plugin', `The mode "${name}" gave the rating ${String(rated.rating)}, not a number.`);
      for (const [traitName, read] of Object.entries(traits)) {
        // A trait often comes straight from the request, so a wrong one is the client's fault.
        const { data, error } = trait.safeParse((await read(applicant)) ?? undefined);
        if (error) return malformed(`${traitName}: ${faultsOf(error)}`);
        values[traitName] = data;
      }
      return rated;
    } catch (error) {
      if (isDeclined(error)) return refuse('rule', error.message);
      throw error;
    }
  }
  const guarded = scope.guard(rate, NOT_RATED);
  return { settings, rate: async (applicant) => guarded(applicant) };
}

export interface EntryDeps {
  rooms: RoomJoins;
  ask: AskQueues;
  checkSeconds: number;
  /** A process without players has none of these. */
  parties: Parties | undefined;
  presence: Presence | undefined;
  transfers: GroupTransfers | undefined;
}

/** Everything before the wait: the checks of the room's kind, the rating and the party. It runs where the mode's plugin does. */
export async function enterQueue(deps: EntryDeps, mode: OwnMode, wish: MatchRequest): Promise<MatchGrant | Refusal> {
  const { rooms, parties, presence, transfers } = deps;
  const { name, room, teams } = mode.settings;

  async function check(application: Application): Promise<Applicant | Refusal> {
    if (rooms.has(room)) return rooms.check(room, application);
    return refuse('unavailable', `The matches "${name}" need the kind of room "${room}", which no process has.`);
  }

  async function checkOnline(player: string, fields: JoinRequest): Promise<Applicant | Refusal> {
    const application = (await transfers?.applicationOf(player)) ?? UNAVAILABLE;
    if ('status' in application) return application;
    return check({ ...application, request: { ...application.request, ...fields, match: name } });
  }

  async function candidateOf(applicant: Applicant, request: JoinRequest): Promise<Candidate | Refusal> {
    const { identity, player, address, exempt, forwarded } = applicant;
    const rated = await withTimeout(
      deps.checkSeconds * 1000,
      mode.rate({ identity, player, request }),
      () => NOT_RATED,
    );
    return 'status' in rated ? rated : { ...rated, player, client: { address, exempt, forwarded } };
  }

  /** A member who is not online has to ask for the match too. */
  async function takeAlong(player: string, request: JoinRequest): Promise<Candidate | Refusal | undefined> {
    if (!(await presence?.where(player))) return undefined;
    const member = await checkOnline(player, {});
    return 'status' in member ? member : candidateOf(member, request);
  }

  const applicant = 'player' in wish ? await checkOnline(wish.player, wish.fields) : await check(wish.application);
  if ('status' in applicant) return applicant;
  const { identity, player, request, channel } = applicant;
  const asker = await candidateOf(applicant, request);
  if ('status' in asker) return asker;
  if ('application' in wish) asker.application = { ...asker.client, identity, request };

  const party = player === undefined ? undefined : await parties?.of(player);
  const largest = Math.max(...teams);
  if (party && party.members.length > largest)
    return refuse('rule', `Your party is too large for this match, whose teams have up to ${largest}.`);
  if (party && party.leader !== player && 'player' in wish) return NOT_LEADER;
  const members = party && party.leader === player ? party.members.filter((member) => member !== player) : [];
  const along: Candidate[] = [];
  for (const member of await Promise.all(members.map((one) => takeAlong(one, request)))) {
    if (member && 'status' in member) return memberRefused(member);
    if (member) along.push(member);
  }
  return deps.ask('enter', { mode: mode.settings, host: channel.parent, asker, party, along });
}
