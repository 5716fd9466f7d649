import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import { messageOf } from '../wire/index.js';
import type { Calls } from './link/calls.js';
import { isVacancy } from './link/handshake.js';
import type { Link } from './link/link.js';
import type { Roster } from './roster.js';
import { BEATS } from './settings.js';

export interface Route {
  link: Link;
  calls: Calls;
}

/** What all peers share. */
export interface Neighbourhood {
  roster: Roster;
  log: Logger;
  dial(address: string, process: string): Promise<Duplex>;
  adopt(process: string, socket: Duplex): void;
}

/** Another process, as this one sees it. */
export class Peer {
  readonly id: string;
  /** Oldest first. There are two when each end has dialled the other. */
  readonly routes = new Set<Route>();
  /** Why the last dial failed. */
  problem?: string;
  readonly #around: Neighbourhood;
  #isVacant = false;
  #beatsAway = 0;
  #dialling?: Promise<void>;
  #trial?: Promise<boolean>;

  constructor(id: string, around: Neighbourhood) {
    this.id = id;
    this.#around = around;
  }

  /** The oldest link that is heard from, so that what is sent stays in order; failing that, a silent one. */
  get route(): Route | undefined {
    for (const route of this.routes) if (!route.link.isSilent) return route;
    return [...this.routes][0];
  }

  get isReachable(): boolean {
    return this.route?.link.isSilent === false;
  }

  beat(): void {
    for (const { link } of this.routes) link.beat();
    this.#beatsAway = this.isReachable ? 0 : this.#beatsAway + 1;
    void this.connect();
    if (this.#beatsAway > 0 && (this.#beatsAway - 1) % BEATS.review === 0) void this.#review();
  }

  /** Makes one try for a link, if there is none that is heard from. */
  async connect(): Promise<void> {
    if (!this.isReachable) await (this.#dialling ??= this.#dial().finally(() => (this.#dialling = undefined)));
  }

  async isGone(): Promise<boolean> {
    if (this.isReachable) return false;
    void this.connect();
    const beats = () => (this.#isVacant ? BEATS.vacantLease : BEATS.lease);
    this.#trial ??= this.#around.roster.hasLapsed(this.id, beats).finally(() => (this.#trial = undefined));
    return this.#trial.then((hasLapsed) => hasLapsed && !this.isReachable);
  }

  /** Has the verdict ready before anyone needs it, and clears the row of a process that will not be back. */
  async #review(): Promise<void> {
    const { roster, log } = this.#around;
    try {
      if (await this.isGone()) {
        if (this.#isVacant || this.#beatsAway > BEATS.forgotten) await roster.clear(this.id);
      } else if (this.#beatsAway > BEATS.unreachable) {
        const details = { process: this.id, cause: this.problem };
        log.warn(details, 'A process is running but cannot be reached. Check its listen.host or cluster.advertise');
      }
    } catch (error) {
      log.debug({ process: this.id, cause: messageOf(error) }, 'Cannot tell yet whether a process is gone');
    }
  }

  async #dial(): Promise<void> {
    const { roster } = this.#around;
    const addresses = roster.rows.get(this.id)?.addresses.filter((one) => !roster.own.addresses.includes(one)) ?? [];
    const failures: string[] = [];
    let isVacant = true;
    for (const address of addresses) {
      try {
        this.#around.adopt(this.id, await this.#around.dial(address, this.id));
        [this.#isVacant, this.problem] = [false, undefined];
        return;
      } catch (error) {
        isVacant &&= isVacancy(error);
        failures.push(`${address}: ${messageOf(error).trim()}`);
      }
    }
    this.#isVacant = isVacant && this.routes.size === 0;
    this.problem = failures.join('; ') || "It has no address but this process's own.";
  }
}
