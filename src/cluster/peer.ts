import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import { messageOf } from '../wire/index.js';
import type { Calls } from './link/calls.js';
import { provesAbsence } from './link/handshake.js';
import type { ProcessLink } from './link/link.js';
import type { ProcessTable } from './process-table.js';
import { BEATS } from './settings.js';

export interface CallableLink {
  link: ProcessLink;
  calls: Calls;
}

export interface PeerDeps {
  table: ProcessTable;
  log: Logger;
  dial(address: string, process: string): Promise<Duplex>;
  /** Gives nothing unless the process is another role of this one. */
  linkToRole(process: string): Duplex | undefined;
  adopt(process: string, socket: Duplex): void;
}

/** Another process, as this one sees it. */
export class Peer {
  readonly id: string;
  /** Oldest first. There are two when each end has dialled the other. */
  readonly links = new Set<CallableLink>();
  /** Why the last dial failed. */
  problem?: string;
  readonly #deps: PeerDeps;
  #isAbsent = false;
  #beatsAway = 0;
  #dialling?: Promise<void>;
  #leaseCheck?: Promise<boolean>;

  constructor(id: string, deps: PeerDeps) {
    this.id = id;
    this.#deps = deps;
  }

  /** The oldest link that is heard from, so that what is sent stays in order; failing that, a silent one. */
  get best(): CallableLink | undefined {
    for (const callable of this.links) if (!callable.link.isSilent) return callable;
    return [...this.links][0];
  }

  get isReachable(): boolean {
    return this.best?.link.isSilent === false;
  }

  beat(): void {
    for (const { link } of this.links) link.beat();
    this.#beatsAway = this.isReachable ? 0 : this.#beatsAway + 1;
    void this.connect();
    if (this.#beatsAway > 0 && (this.#beatsAway - 1) % BEATS.review === 0) void this.#checkLease();
  }

  /** Makes one try for a link, if there is none that is heard from. */
  async connect(): Promise<void> {
    if (!this.isReachable) await (this.#dialling ??= this.#dial().finally(() => (this.#dialling = undefined)));
  }

  async isGone(): Promise<boolean> {
    if (this.isReachable) return false;
    void this.connect();
    const beats = () => (this.#isAbsent ? BEATS.absentLease : BEATS.lease);
    this.#leaseCheck ??= this.#deps.table.hasLapsed(this.id, beats).finally(() => (this.#leaseCheck = undefined));
    return this.#leaseCheck.then((hasLapsed) => hasLapsed && !this.isReachable);
  }

  /** Finds out whether the process is gone before anyone asks, and clears the row of a process that will not be back. */
  async #checkLease(): Promise<void> {
    const { table, log } = this.#deps;
    try {
      if (await this.isGone()) {
        if (this.#isAbsent || this.#beatsAway > BEATS.forgotten) await table.clear(this.id);
      } else if (this.#beatsAway > BEATS.unreachable) {
        const details = { process: this.id, cause: this.problem };
        log.warn(details, 'A process is running but cannot be reached. Check its listen.host or cluster.advertise');
      }
    } catch (error) {
      log.debug({ process: this.id, cause: messageOf(error) }, 'Cannot tell yet whether a process is gone');
    }
  }

  async #dial(): Promise<void> {
    const role = this.#deps.linkToRole(this.id);
    if (role) return this.#deps.adopt(this.id, role);
    const { table } = this.#deps;
    const addresses = table.rows.get(this.id)?.addresses.filter((one) => !table.own.addresses.includes(one)) ?? [];
    const failures: string[] = [];
    let isAbsent = true;
    for (const address of addresses) {
      try {
        this.#deps.adopt(this.id, await this.#deps.dial(address, this.id));
        [this.#isAbsent, this.problem] = [false, undefined];
        return;
      } catch (error) {
        isAbsent &&= provesAbsence(error);
        failures.push(`${address}: ${messageOf(error).trim()}`);
      }
    }
    this.#isAbsent = isAbsent && this.links.size === 0;
    this.problem = failures.join('; ') || "It has no address but this process's own.";
  }
}
