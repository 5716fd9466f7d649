import { FULL, type Application, type GroupGrant, type Pass } from '../admission/index.js';
import type { Session } from '../game/index.js';
import type { GroupMember } from '../presence/index.js';
import type { LiveRoom } from '../rooms/index.js';
import type { Match, MatchPlayer } from './matchmaker.js';
import type { Recruit, VacancyNotice } from './requests.js';
import type { ModeSettings } from './settings.js';

/** Well within the time for which the matchmaker remembers a vacancy. */
const REMIND_MS = 2000;

export interface MatchDeps {
  move(members: GroupMember[], room: string): Promise<GroupGrant>;
  setVacancy(notice: VacancyNotice): void;
  onStart(match: Match): void;
}

class Teammate implements MatchPlayer {
  readonly id: string | undefined;
  readonly team: number;
  readonly rating: number;
  readonly traits: MatchPlayer['traits'];
  readonly party: string | undefined;
  #session?: Session;

  constructor({ id, team, rating, traits, party }: Recruit) {
    this.id = id;
    this.team = team;
    this.rating = rating;
    this.traits = traits;
    this.party = party;
  }

  get hasArrived(): boolean {
    return this.#session !== undefined;
  }

  get session(): Session | undefined {
    return this.#session?.hasEnded ? undefined : this.#session;
  }

  arrive(session: Session): void {
    this.#session = session;
  }
}

/** A match in its room's process: who is on which team, who has arrived, and what it lacks. */
export class LiveMatch implements Match {
  readonly mode: string;
  readonly room: LiveRoom;
  hasStarted = false;
  readonly #settings: ModeSettings;
  readonly #deps: MatchDeps;
  readonly #players = new Map<string, Teammate>();
  /** The newest pass of each player who has had one. */
  readonly #passes = new Map<MatchPlayer, Pass>();
  readonly #bySession = new WeakMap<Session, Teammate>();
  /** The ids of those who were taken off a team, and so may not come back. */
  readonly #replaced = new Set<string>();
  #filling?: { since: number; timer: NodeJS.Timeout };

  constructor(room: LiveRoom, settings: ModeSettings, recruits: Recruit[], deps: MatchDeps) {
    this.mode = settings.name;
    this.room = room;
    this.#settings = settings;
    this.#deps = deps;
    for (const recruit of recruits) this.#players.set(recruit.key, new Teammate(recruit));
  }

  get teams(): MatchPlayer[][] {
    const players = [...this.#players.values()];
    return this.#settings.teams.map((_, team) => players.filter((player) => player.team === team));
  }

  playerOf(session: Session): MatchPlayer | undefined {
    const known = this.#bySession.get(session);
    const pass = known ? undefined : this.room.admission.seats.find(session.ticket);
    if (!pass) return known;
    const { player: id } = pass.applicant;
    const player = [...this.#players.values()].find((one) =>
      id === undefined ? this.#passes.get(one) === pass : one.id === id,
    );
    if (!player) return undefined;
    player.arrive(session);
    this.#bySession.set(session, player);
    this.#follow(player, pass);
    return player;
  }

  replace(player: MatchPlayer): void {
    const [key, teammate] = [...this.#players].find(([, one]) => one === player) ?? [];
    if (key === undefined) return;
    const pass = this.#passes.get(player);
    this.#players.delete(key);
    this.#passes.delete(player);
    if (player.id !== undefined && teammate?.hasArrived) this.#replaced.add(player.id);
    pass?.end('kicked', 'Another player takes your place in this match.');
    this.fill();
  }

  fill(): void {
    this.#filling ??= { since: performance.now(), timer: setInterval(() => this.#announce(), REMIND_MS).unref() };
    this.#announce();
  }

  stopFilling(): void {
    if (!this.#filling) return;
    clearInterval(this.#filling.timer);
    this.#filling = undefined;
    this.#announce();
  }

  wasReplaced(player: string | undefined): boolean {
    return player !== undefined && this.#replaced.has(player);
  }

  /** Reserves the seats of the first players, or of a replacement. */
  async seat(recruits: (Recruit & { application?: Application })[]): Promise<GroupGrant> {
    const newcomers = recruits.filter(({ key }) => !this.#players.has(key));
    const isWanted = ({ team, id }: Recruit) => newcomers.length <= (this.#free()[team] ?? 0) && !this.#hasPlayer(id);
    if (!newcomers.every(isWanted)) return FULL;
    for (const recruit of newcomers) this.#players.set(recruit.key, new Teammate(recruit));
    const members = recruits.map(({ application, id = '' }) => application ?? id);
    const answer = await this.#deps.move(members, this.room.id);
    if (answer.status === 0) for (const { key } of newcomers) this.#players.delete(key);
    else {
      for (const [index, { key }] of recruits.entries()) {
        const player = this.#players.get(key);
        const pass = this.room.admission.seats.find(answer.grants[index]?.ticket ?? '');
        if (player && pass) this.#follow(player, pass);
        else if (player) this.#onSeatLost(player);
      }
    }
    // After a failure the next reminder will do, since asking at once might fail the same way without end.
    if (this.#filling && answer.status === 1) this.#announce();
    return answer;
  }

  onJoin(session: Session): void {
    // Later, so that plugins' own `onJoin` hooks have run.
    if (this.playerOf(session) && !this.hasStarted) setImmediate(() => this.#startIfReady());
  }

  #hasPlayer(id: string | undefined): boolean {
    return id !== undefined && [...this.#players.values()].some((player) => player.id === id);
  }

  #follow(player: Teammate, pass: Pass): void {
    if (this.#passes.get(player) === pass) return;
    this.#passes.set(player, pass);
    pass.onEnd(() => this.#passes.get(player) === pass && this.#onSeatLost(player));
  }

  /** One who never arrives, or leaves before the start, is replaced. The others keep their seats meanwhile. */
  #onSeatLost(player: Teammate): void {
    const { seats, isOpen } = this.room.admission;
    const other = seats.passes.find((pass) => player.id !== undefined && pass.applicant.player === player.id);
    if (other) return this.#follow(player, other);
    if (!isOpen || (this.hasStarted && player.hasArrived)) return;
    this.replace(player);
    this.#startIfReady();
  }

  #startIfReady(): void {
    const fewest = this.#settings.shortHanded?.teams ?? this.#settings.teams;
    const isReady = (players: MatchPlayer[], team: number) =>
      players.length >= (fewest[team] ?? 0) && players.every(({ session }) => session);
    if (this.hasStarted || !this.room.admission.isOpen || this.#players.size === 0 || !this.teams.every(isReady))
      return;
    this.hasStarted = true;
    this.stopFilling();
    this.#deps.onStart(this);
  }

  /** Nobody is sent to a room that everyone has left. */
  #free(): number[] {
    const isFilling = this.#filling && this.room.connections > 0 && this.#players.size > 0;
    return this.teams.map(({ length }, team) => (isFilling ? (this.#settings.teams[team] ?? 0) - length : 0));
  }

  #announce(): void {
    const isFull = this.teams.every(({ length }, team) => length === this.#settings.teams[team]);
    const isSeated = this.#passes.size === this.#players.size;
    if (this.#filling && ((isFull && isSeated) || !this.room.admission.isOpen)) return this.stopFilling();
    this.#deps.setVacancy({
      room: this.room.id,
      mode: this.#settings,
      host: this.room.row.parent,
      players: Array.from(this.#players.values(), ({ rating, traits }) => ({ rating, traits })),
      free: this.#free(),
      barred: [...this.#replaced, ...[...this.#players.values()].flatMap(({ id }) => id ?? [])],
      waitedMs: performance.now() - (this.#filling?.since ?? 0),
    });
  }
}
