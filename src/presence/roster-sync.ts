import type { Cluster } from '../cluster/index.js';
import { defineRequest, type Processes } from '../directory/index.js';
import type { OwnPlayers } from './own-players.js';
import type { Claim, Roster } from './roster.js';

/** How long a first question waits for a process that does not answer. */
const GREETING_SECONDS = 2;

type Change = [player: string, claim: Claim | null];

/** It is answered after a report of all the answerer's players. */
const GREET = defineRequest<null, void>('presence.greet');
const REPORT = defineRequest<{ all: [string, Claim][] } | { changes: Change[] }, void>('presence.report');

/**
 * Keeps every process's players in the roster. Each pair swaps whole lists once, and then changes. The roster stays empty
 * and nothing is sent until some process first asks who is online, so a game that never does pays for neither.
 */
export class RosterSync {
  readonly #roster: Roster;
  readonly #own: OwnPlayers;
  readonly #processes: Processes;
  readonly #cluster: Cluster;
  /** The processes that have every change so far. One that may have missed any is greeted again. */
  readonly #informed = new Set<string>();
  readonly #greeting = new Set<string>();
  /** The processes that have players in the roster. */
  readonly #heard = new Set<string>();
  #changes: Change[] = [];
  #started?: Promise<unknown>;

  constructor(roster: Roster, own: OwnPlayers, processes: Processes, cluster: Cluster) {
    this.#roster = roster;
    this.#own = own;
    this.#processes = processes;
    this.#cluster = cluster;
  }

  listen(): void {
    const processes = this.#processes;
    processes.onChange(() => this.review());
    GREET.answer(processes, (_, from) => {
      this.#reportAll(from);
      void this.start();
    });
    REPORT.answer(processes, (report, from) => {
      const changes = 'all' in report ? report.all : report.changes;
      // Replacing looks through the whole roster, which a process's first list does not need.
      if ('all' in report && this.#heard.has(from)) this.#roster.replace(from, new Map(report.all));
      else for (const [player, claim] of changes) this.#roster.set(player, from, claim ?? undefined);
      this.#heard.add(from);
      for (const [player, claim] of changes) if (claim?.isLeaving === false) this.#own.noteArrivalElsewhere(player);
    });
  }

  /** Resolves once the roster has the players of every process that answers. */
  start(): Promise<unknown> {
    if (this.#started) return this.#started;
    this.#started = this.#greetUninformed();
    for (const [player, claim] of this.#own.claims) this.#roster.set(player, this.#processes.self, claim);
    return this.#started;
  }

  /** Drops the players of processes that are out of reach, and greets those that have come. */
  review(): void {
    if (!this.#started) return;
    for (const process of [...this.#heard, ...this.#informed]) {
      if (this.#processes.isReachable(process)) continue;
      this.#informed.delete(process);
      if (this.#heard.delete(process)) this.#roster.replace(process, new Map());
    }
    void this.#greetUninformed();
  }

  /** Tells the others and the roster of a change to one of this process's players. */
  report(player: string, claim: Claim | undefined): void {
    if (!this.#started) return;
    if (this.#informed.size > 0 && this.#changes.push([player, claim ?? null]) === 1)
      queueMicrotask(() => this.#reportChanges());
    this.#roster.set(player, this.#processes.self, claim);
  }

  #greetUninformed(): Promise<unknown> {
    const uninformed = this.#cluster.others().filter((one) => !this.#informed.has(one) && !this.#greeting.has(one));
    return Promise.allSettled(
      uninformed.map(async (process) => {
        this.#greeting.add(process);
        await GREET.ask(this.#processes, process, null, GREETING_SECONDS).finally(() => this.#greeting.delete(process));
        this.#reportAll(process);
      }),
    );
  }

  #reportAll(process: string): void {
    this.#reportChanges();
    this.#informed.add(process);
    this.#send(process, { all: this.#own.claims });
  }

  #reportChanges(): void {
    const changes = this.#changes;
    this.#changes = [];
    if (changes.length > 0) for (const process of this.#informed) this.#send(process, { changes });
  }

  #send(process: string, report: Parameters<typeof REPORT.ask>[2]): void {
    REPORT.ask(this.#processes, process, report).catch(() => this.#informed.delete(process));
  }
}
