import type { Grant } from '../admission/index.js';
import { messageOf } from '../wire/index.js';
import type { Group } from './group.js';
import { Pool, type Vacancy } from './pool.js';
import type { VacancyNotice } from './requests.js';
import { seatInNewRoom, seatInRoom, type SeatingDeps } from './seating.js';
import type { ModeSettings } from './settings.js';
import { WaitTimes } from './wait-times.js';

/** Spreads widen with time, so the search is repeated this often even if nobody comes. */
const REPEAT_MS = 1000;
/** Arrivals within this time of a pass share the next one. */
const LEAST_REST_MS = 10;
/** A pass is followed by a rest this many times as long, so that searching takes a fifth of the processor at most. */
const REST_FACTOR = 4;
/** A pass lets other work in after this long, or after seating this many players. */
const SLICE = { ms: 2, players: 30 };
const MOST_SEATINGS = 256;
const VACANCY_LIFE_MS = 6000;

/** Runs one mode's searches, a slice at a time, and has their matches seated. */
export class ModeQueue {
  readonly pool: Pool<Group>;
  readonly times = new WaitTimes();
  host: string;
  /** How many players wait. */
  waiting = 0;
  /** How many rooms in a row have failed to open. */
  failures = 0;
  /** By room, the oldest first. */
  readonly #vacancies = new Map<string, Vacancy<Group> & { expires: number }>();
  /** The rooms to which a replacement is on the way. */
  readonly #filling = new Set<string>();
  readonly #deps: SeatingDeps;
  #settingsText: string;
  #seatings = 0;
  #timer?: NodeJS.Timeout;
  #isSearching = false;
  #isWanted = false;
  #restUntil = 0;

  constructor(settings: ModeSettings, host: string, deps: SeatingDeps) {
    const report = (error: unknown) =>
      deps.logError({ mode: settings.name, cause: messageOf(error) }, "A mode's rule failed");
    this.pool = new Pool(settings, report);
    this.host = host;
    this.#settingsText = JSON.stringify(settings);
    this.#deps = deps;
  }

  /** Follows a plugin that has reloaded with other settings. */
  configure(settings: ModeSettings, host: string): void {
    const text = JSON.stringify(settings);
    if (text !== this.#settingsText) this.pool.settings = settings;
    this.#settingsText = text;
    this.host = host;
  }

  /** In seconds. */
  get longestWait(): number {
    const [first] = this.pool.places;
    return first ? (performance.now() - first.since) / 1000 : 0;
  }

  placeOf({ place }: Group): Grant['place'] {
    const usual = this.times.percentile(0.5);
    const waited = (performance.now() - place.since) / 1000;
    const wait = usual === null ? null : Math.max(1, Math.ceil(usual - waited));
    return { position: Math.min(place.position, this.waiting), size: this.waiting, wait };
  }

  setVacancy({ room, players, free, barred, waitedMs }: VacancyNotice): void {
    const now = performance.now();
    if (free.every((count) => count === 0)) return void this.#vacancies.delete(room);
    const admits = (group: Group) => !barred.some((player) => group.waiterOf(player));
    this.#vacancies.set(room, { players, free, admits, since: now - waitedMs, expires: now + VACANCY_LIFE_MS });
    if (this.waiting > 0) this.searchSoon();
  }

  dropOldVacancies(): void {
    for (const [room, { expires }] of this.#vacancies) if (expires < performance.now()) this.#vacancies.delete(room);
  }

  searchSoon(): void {
    if (this.#isWanted) return;
    this.#isWanted = true;
    if (!this.#isSearching) this.#searchIn(this.#restUntil - performance.now());
  }

  /** After a failure that the next match would meet too. */
  backOff(): void {
    this.#restUntil = performance.now() + REPEAT_MS;
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #searchIn(milliseconds: number): void {
    this.stop();
    if (!this.#deps.signal.aborted) this.#timer = setTimeout(() => void this.#search(), Math.max(0, milliseconds));
  }

  async #search(): Promise<void> {
    if (performance.now() + 1 < this.#restUntil) return this.#searchIn(this.#restUntil - performance.now());
    [this.#isSearching, this.#isWanted] = [true, false];
    let [busyMs, sliceStart, seated] = [0, performance.now(), 0];
    for (const players of this.#pass()) {
      seated += players;
      if (seated < SLICE.players && performance.now() - sliceStart < SLICE.ms) continue;
      busyMs += performance.now() - sliceStart;
      await new Promise(setImmediate);
      while (this.#seatings >= MOST_SEATINGS) await new Promise((resolve) => setTimeout(resolve, LEAST_REST_MS));
      [sliceStart, seated] = [performance.now(), 0];
      if (this.#deps.signal.aborted || sliceStart + 1 < this.#restUntil) break;
    }
    this.#endSearch(busyMs + performance.now() - sliceStart);
  }

  #endSearch(busyMs: number): void {
    this.#restUntil = Math.max(this.#restUntil, performance.now() + Math.max(LEAST_REST_MS, busyMs * REST_FACTOR));
    this.#isSearching = false;
    if (this.waiting > 0 || this.#isWanted) this.#searchIn(this.#isWanted ? 0 : REPEAT_MS);
  }

  /** Running matches are served first. Each step gives how many players it has begun to seat. */
  *#pass(): Generator<number> {
    for (const [room, vacancy] of this.#vacancies) {
      const found = this.#filling.has(room) ? undefined : this.pool.takeFor(vacancy, performance.now());
      if (found) this.#fill(room, found.place.owner, found.team);
      yield found?.place.size ?? 0;
    }
    for (const places of this.pool.pass(() => performance.now())) {
      const teams = places?.map((team) => team.map(({ owner }) => owner));
      if (teams) this.#track(teams.flat(), seatInNewRoom(this.#deps, this, teams));
      yield teams?.flat().reduce((count, { waiters }) => count + waiters.length, 0) ?? 0;
    }
  }

  /** The room says again what it lacks, whatever comes of this. */
  #fill(room: string, group: Group, team: number): void {
    this.#vacancies.delete(room);
    this.#filling.add(room);
    const seating = seatInRoom(this.#deps, room, group, team).finally(() => {
      this.#filling.delete(room);
      this.searchSoon();
    });
    this.#track([group], seating);
  }

  /** Whoever has neither a seat nor a refusal afterwards waits on, in the place that they had. */
  #track(groups: Group[], work: Promise<void>): void {
    this.#seatings++;
    const seating = work.finally(() => {
      this.#seatings--;
      for (const group of groups) {
        group.seating = undefined;
        group.update();
      }
    });
    for (const group of groups) group.seating = seating;
  }
}
