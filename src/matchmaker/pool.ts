import { SortedList } from '../store/index.js';
import { compilePairRule, type Contender, type PairRule, type Side } from './pair-rule.js';
import { sumOf, type ModeSettings } from './settings.js';
import { balance, packSizes, shrinkingSizes } from './teams.js';

/** A search usually gives up after the rule has ruled out this many groups, and two more for each player that it needs. */
const USUAL_MISSES = 16;
const MOST_MISSES = 10_000;
const LONGEST_TIE = 32;

/** The place of a single player or a party. */
export interface Place<Owner> extends Side {
  readonly owner: Owner;
  readonly sequence: number;
  players: readonly Contender[];
  size: number;
  /** The mean of its players. */
  rating: number;
  isReady: boolean;
  /** From 1, in players, as of the last pass. */
  position: number;
  searches: number;
}

/** Empty places in a running match, whose present players are the side. */
export interface Vacancy<Owner> extends Side {
  /** How many each team lacks. */
  readonly free: readonly number[];
  admits(owner: Owner): boolean;
}

const compare = (a: Place<unknown>, b: Place<unknown>) => a.rating - b.rating || a.sequence - b.sequence;

const meanRating = (players: readonly Contender[]) => sumOf(players.map(({ rating }) => rating)) / players.length;

/** A walk through the groups of one size, away from a rating. */
interface Cursor<Owner> {
  head: Place<Owner>;
  rest: Iterator<Place<Owner>, undefined>;
}

/**
 * Those who wait for one mode, and the search for matches among them. It has no clock and no sockets. The groups of
 * each size are kept in order of rating, so a search looks only at a few neighbours, however many wait.
 */
export class Pool<Owner> {
  /** The longest waiter first. */
  readonly places = new Set<Place<Owner>>();
  readonly #readyBySize = new Map<number, SortedList<Place<Owner>>>();
  #settings: ModeSettings;
  #mayMeet: PairRule;
  #lastSequence = 0;
  readonly #report: (error: unknown) => void;

  constructor(settings: ModeSettings, report: (error: unknown) => void) {
    this.#settings = settings;
    this.#report = report;
    this.#mayMeet = compilePairRule(settings, report);
  }

  get settings(): ModeSettings {
    return this.#settings;
  }

  set settings(settings: ModeSettings) {
    this.#mayMeet = compilePairRule(settings, this.#report);
    this.#settings = settings;
  }

  /** Takes the last place. It is not matched until `setReady`. */
  add(owner: Owner, since: number, position: number): Place<Owner> {
    const sequence = ++this.#lastSequence;
    const place = { owner, since, sequence, players: [], size: 0, rating: 0, isReady: false, position, searches: 0 };
    this.places.add(place);
    return place;
  }

  setReady(place: Place<Owner>, players: readonly Contender[]): void {
    this.setAside(place);
    Object.assign(place, { players, size: players.length, rating: meanRating(players), isReady: true });
    const ready = this.#readyBySize.get(place.size) ?? new SortedList<Place<Owner>>(compare);
    this.#readyBySize.set(place.size, ready);
    ready.add(place);
  }

  /** It keeps its place, and is not matched for now. */
  setAside(place: Place<Owner>): void {
    if (place.isReady) this.#readyBySize.get(place.size)?.delete(place);
    place.isReady = false;
  }

  delete(place: Place<Owner>): void {
    this.setAside(place);
    this.places.delete(place);
  }

  /**
   * Searches once for each group, the longest waiter first. It yields after each search, so that the caller can pause,
   * and gives the teams if there was a match. Their groups have been set aside.
   */
  *pass(now: () => number): Generator<Place<Owner>[][] | undefined> {
    let position = 1;
    for (const place of this.places) {
      const teams = place.isReady ? this.#search(place, now()) : undefined;
      if (teams) for (const matched of teams.flat()) this.setAside(matched);
      place.position = position;
      if (place.isReady) position += place.size;
      yield teams;
    }
  }

  /** Finds the longest waiter among the groups near a running match's rating that fit into it, and sets it aside. */
  takeFor(vacancy: Vacancy<Owner>, now: number): { place: Place<Owner>; team: number } | undefined {
    const free = Math.max(...vacancy.free);
    const rating = meanRating(vacancy.players);
    const spread = this.#spreadAfter(now - vacancy.since);
    const isWanted = (place: Place<Owner>) => place.size <= free && Math.abs(place.rating - rating) <= spread;
    let best: Place<Owner> | undefined;
    let looks = 0;
    for (const place of this.#nearest(rating, 0, isWanted)) {
      const isEarlier = place.sequence < (best?.sequence ?? Infinity);
      if (isEarlier && vacancy.admits(place.owner) && this.#mayMeet(vacancy, place, now)) best = place;
      if (++looks >= (best ? USUAL_MISSES : MOST_MISSES)) break;
    }
    if (best) this.setAside(best);
    return best && { place: best, team: vacancy.free.indexOf(free) };
  }

  #spreadAfter(milliseconds: number): number {
    const { initial, perSecond, most = Infinity } = this.#settings.spread;
    return Math.min(most, initial + (perSecond * milliseconds) / 1000);
  }

  /** Gathers the groups nearest in rating to `first` that may all meet, until some of them make the teams. */
  #search(first: Place<Owner>, now: number): Place<Owner>[][] | undefined {
    const { teams, shortHanded } = this.#settings;
    const spread = this.#spreadAfter(now - first.since);
    const needed = sumOf(teams) - first.size;
    const gathered: Place<Owner>[] = [];
    const counts = Array<number>(Math.max(...teams) + 1).fill(0);
    let [players, lowest, highest] = [0, first.rating, first.rating];
    // Every second search goes twice as far, every fourth four times, and so on: a rare trait is found in the end.
    const searches = ++first.searches;
    let missesLeft = Math.min((USUAL_MISSES + 2 * needed) * (searches & -searches), MOST_MISSES);
    const isWanted = ({ size, rating }: Place<Owner>) =>
      ((counts[size] ?? Infinity) + 1) * size <= needed && rating >= highest - spread && rating <= lowest + spread;

    let sizes = needed === 0 ? packSizes(first.size, counts, teams, teams) : undefined;
    for (const place of this.#nearest(first.rating, first.sequence, isWanted)) {
      if (this.#mayMeet(first, place, now) && gathered.every((other) => this.#mayMeet(other, place, now))) {
        gathered.push(place);
        counts[place.size] = (counts[place.size] ?? 0) + 1;
        players += place.size;
        [lowest, highest] = [Math.min(lowest, place.rating), Math.max(highest, place.rating)];
        if (players >= needed && (sizes = packSizes(first.size, counts, teams, teams))) break;
      } else if (--missesLeft === 0) break;
    }

    // A search that gave up may have missed those who would make the teams full.
    const hasSeenAll = missesLeft > 0 || searches % USUAL_MISSES === 0;
    if (!sizes && shortHanded && hasSeenAll && now - first.since >= shortHanded.afterSeconds * 1000) {
      for (const fewest of shrinkingSizes(teams, shortHanded.teams))
        if (sumOf(fewest) <= players + first.size) sizes ??= packSizes(first.size, counts, fewest, teams);
    }
    return sizes && teamsOf(sizes, [first, ...gathered]);
  }

  /**
   * The ready groups in order of their distance from a rating, leaving out the one with that sequence. Once a group is
   * not wanted, no further one of its size on its side is either.
   */
  *#nearest(rating: number, sequence: number, isWanted: (place: Place<Owner>) => boolean): Generator<Place<Owner>> {
    const probe = (place: Place<Owner>) => place.rating - rating || place.sequence - sequence;
    const distance = ({ head }: Cursor<Owner>) => Math.abs(head.rating - rating);
    const cursors = new Set<Cursor<Owner>>();
    for (const ready of this.#readyBySize.values()) {
      for (const rest of [earlierFirst(ready.outwards(probe, -1), rating), ready.outwards(probe, 1)]) {
        const head = rest.next().value;
        if (head && isWanted(head)) cursors.add({ head, rest });
      }
    }
    for (;;) {
      let best: Cursor<Owner> | undefined;
      for (const cursor of cursors)
        if (!best || (distance(cursor) - distance(best) || cursor.head.sequence - best.head.sequence) < 0)
          best = cursor;
      if (!best) return;
      const goesOn = isWanted(best.head);
      if (goesOn) yield best.head;
      const next = goesOn ? best.rest.next().value : undefined;
      if (next) best.head = next;
      else cursors.delete(best);
    }
  }
}

/** A walk downwards meets equal ratings newest first. This turns each such run around, apart from that of `own`. */
function* earlierFirst<Owner>(downwards: Iterable<Place<Owner>>, own: number): Generator<Place<Owner>, undefined> {
  const run: Place<Owner>[] = [];
  for (const place of downwards) {
    const isOver = place.rating !== run[0]?.rating || place.rating === own || run.length === LONGEST_TIE;
    if (isOver) for (let earliest; (earliest = run.pop());) yield earliest;
    run.push(place);
  }
  yield* run.reverse();
  return undefined;
}

/** Gives each size to the earliest group that has it. */
function teamsOf<Owner>(sizes: number[][], places: Place<Owner>[]): Place<Owner>[][] {
  const take = (size: number) =>
    places.splice(
      places.findIndex((place) => place.size === size),
      1,
    );
  const teams = sizes.map((team) => team.flatMap(take));
  balance(teams);
  return teams;
}
