import type { Identity } from '../admission/index.js';
import type { Channel, Session } from '../game/index.js';
import { defineService } from '../plugins/index.js';
import type { Room } from '../rooms/index.js';
import type { JoinRequest, Refusal } from '../wire/index.js';

/** What a mode's `rule` can compare: text of up to 100 characters, a whole number or a boolean. */
export type Trait = string | number | boolean | undefined;

/** One who has passed the checks, and is about to wait. */
export interface MatchApplicant {
  readonly identity: Identity | undefined;
  /** Their player's id. A client with no token has none. */
  readonly player: string | undefined;
  /** What asked for the match. A party's member who is taken along has the leader's. The client wrote it. */
  readonly request: JoinRequest;
}

/** One kind of match, such as a rated 2v2. */
export interface MatchMode {
  /** What clients give as `match`. */
  name: string;
  /** The kind of room that its matches are played in. */
  room: string;
  /** The size of each team. */
  teams: number[];
  /** Left out, everyone is rated alike. Throw a `Declined` here or in a trait to refuse the applicant. */
  rating?: (applicant: MatchApplicant) => number | Promise<number>;
  /**
   * How far apart a match's highest and lowest rating may be: `initial` (100), and `perSecond` (10) more for each second
   * that its longest waiter has waited, up to `most`.
   */
  spread?: { initial?: number; perSecond?: number; most?: number };
  /** What `rule` may read of each player, by name. */
  traits?: Record<string, (applicant: MatchApplicant) => unknown>;
  /** What must hold for any two players `a` and `b` of different parties, such as `a.region == b.region`. */
  rule?: string;
  /** Once someone has waited this long, a match may start with teams as small as these. */
  shortHanded?: { afterSeconds: number; teams: number[] };
}

/** One player's part in a match. It stays the same object when they come back with a new session. */
export interface MatchPlayer {
  /** Their player's id. A client with no token has none. */
  readonly id: string | undefined;
  /** An index into `teams`. */
  readonly team: number;
  readonly rating: number;
  readonly traits: Readonly<Record<string, Trait>>;
  /** The id of the party that they came with. */
  readonly party: string | undefined;
  /** Missing before they arrive, and after they leave. */
  readonly session: Session | undefined;
}

/** The teams that the matchmaker has put in a room of this process. */
export interface Match {
  readonly mode: string;
  readonly room: Room;
  /** Once the match has started, a player who leaves stays here until `replace` is called for them. */
  readonly teams: readonly (readonly MatchPlayer[])[];
  /** Everyone has arrived. */
  readonly hasStarted: boolean;
  /** Gives nothing for a session that is on no team, such as a spectator's. */
  playerOf(session: Session): MatchPlayer | undefined;
  /** Takes a player off their team and out of the room, and calls `fill`. */
  replace(player: MatchPlayer): void;
  /** Asks for players for the teams' empty places. It is served before new matches, until the teams are full. */
  fill(): void;
  stopFilling(): void;
}

type Off = () => void;

/** Puts waiting players and parties into teams, and the teams into rooms. What a plugin adds here goes when it unloads. */
export interface Matchmaker {
  add(mode: MatchMode): Off;
  /**
   * Lets an online player, and the party that they lead, wait while they play on. They are transferred when there is a
   * match. It resolves once they wait, or rejects with a `Declined`. `fields` are added to the applicant's `request`.
   */
  enqueue(mode: string, player: string, fields?: Record<string, unknown>): Promise<void>;
  /** Ends the wait of a player and their party, however it began. It says whether they were waiting. */
  cancel(player: string): Promise<boolean>;
  /** Runs when a wait that `enqueue` began in this process ends with no match. */
  onCancel(listener: (player: string, refusal: Refusal) => unknown): Off;
  /** Runs once for each match, in its room's process, when all of its players have arrived. */
  onStart(mode: string, hook: (match: Match) => unknown): Off;
  /** The match in a room of this process, by its channel or its id. It is there from the room's `onOpen` on. */
  get(channel: Channel | string): Match | undefined;
}

export const Matchmaker = defineService<Matchmaker>('realmgate.matchmaker');
