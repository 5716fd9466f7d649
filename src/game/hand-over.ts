// How a worker's channels pass to its replacement, in order: the old worker's `vacate`, the new one's `expect` and
// `prepareSeats`, and the old one's `finish`. To a client it is a transfer, to the channel that it is in.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Applicant, Pass } from '../admission/index.js';
import { defineService } from '../plugins/index.js';
import type { ChannelRunner } from './channel-runner.js';
import type { Channels } from './channels.js';
import type { LiveSession } from './session.js';
import type { ChannelConfig } from './settings.js';

/** How long joins that are under way, and clients that have dropped, get to take their seats first. */
const SETTLE_MS = 2000;
const LOOK_MS = 20;
const RESTARTING = 'The server is restarting.';

/** A channel on its way to another process. It is plain data. */
export interface HandedChannel {
  id: string;
  /** The process that had it. */
  owner: string;
  port: number;
  /** Sessions, unused tickets and then the queue, in its order. */
  passes: { ticket: string; applicant: Omit<Applicant, 'channel'> }[];
}

async function until(isTrue: () => boolean, milliseconds: number): Promise<void> {
  for (const end = performance.now() + milliseconds; !isTrue() && performance.now() < end;) await sleep(LOOK_MS);
}

const isUnsettled = ({ state }: Pass) => state === 'entering' || state === 'held';

export class ChannelHandOver {
  readonly #channels: Channels;
  readonly #self: string;
  #expected: HandedChannel[] = [];
  /** Each vacated channel's sessions, with their tickets to its next owner. */
  readonly #vacated = new Map<ChannelRunner, Map<LiveSession, string>>();
  #markReplaced = () => {};
  readonly #replaced = new Promise<void>((resolve) => (this.#markReplaced = resolve));

  constructor(channels: Channels, self: string) {
    this.#channels = channels;
    this.#self = self;
  }

  /** Frees those of these channels that run here. Their sessions go on until `finish`, and new joins wait for it. */
  vacate(ids: string[]): Promise<HandedChannel[]> {
    const runners = ids.flatMap((id) => this.#channels.runners.get(id) ?? []);
    return Promise.all(runners.map((runner) => this.#vacate(runner)));
  }

  /** Call before the configured channels open. */
  expect(channels: HandedChannel[]): void {
    this.#expected = channels;
  }

  /** Opens a configured channel, with the port and the passes that it had, if it is one of those. */
  open(config: ChannelConfig): Promise<unknown> {
    const handed = this.#expected.find(({ id }) => id === config.id);
    const port = config.port || (config.bind?.port ? 0 : (handed?.port ?? 0));
    return this.#channels.open({ ...config, port }, false, handed);
  }

  /** Runs plugins' `enter` hooks for the sessions that are coming. Call once every plugin has started. */
  async prepareSeats(): Promise<void> {
    const runners = this.#expected.splice(0).flatMap(({ id }) => this.#channels.runners.get(id) ?? []);
    await Promise.all(runners.map(async ({ admission }) => admission?.prepareHandedPasses()));
  }

  /** Sends the vacated channels' players on, and waits until everyone else has left too, or the time is up. */
  async finish(seconds: number): Promise<void> {
    const { runners, deps } = this.#channels;
    const isTaken = ({ channel }: ChannelRunner) => deps.directory.channel(channel.id)?.owner !== this.#self;
    await until(() => [...this.#vacated.keys()].every(isTaken), SETTLE_MS);
    this.#markReplaced();
    for (const [runner, tickets] of this.#vacated) {
      const row = isTaken(runner) ? deps.directory.channel(runner.channel.id) : undefined;
      for (const session of runner.channel.sessions.values()) {
        const ticket = tickets.get(session);
        if (row && ticket) session.moveTo(row, ticket);
        else if (!session.activeTransfer) session.close('stopping', RESTARTING);
      }
    }

    // What remains is rooms, and the channels that plugins have opened.
    for (const runner of runners.values()) {
      if (this.#vacated.has(runner) || !runner.admission) continue;
      runner.admission.isClosing = true;
      runner.admission.refresh();
      runner.notifyAll({ type: 'drain', seconds, message: RESTARTING });
    }
    const isEmpty = ({ admission }: ChannelRunner) => !admission?.seats.count;
    await until(() => [...this.#vacated.keys()].every(isEmpty), 2 * SETTLE_MS);
    await until(() => [...runners.values()].every(isEmpty), seconds * 1000);
  }

  async #vacate(runner: ChannelRunner): Promise<HandedChannel> {
    const { channel } = runner;
    const allPasses = () => runner.admission?.seats.passes ?? [];
    runner.holdJoins(this.#replaced);
    await until(() => !allPasses().some(isUnsettled), SETTLE_MS);

    // From here on nothing waits, so that no pass changes between the list and its end.
    const movable = [...channel.sessions.values()].filter((session) => session.canMove);
    const tickets = new Map(movable.map((session) => [session, randomUUID()]));
    const applicants = new Map(allPasses().map(({ ticket, applicant }) => [ticket, applicant]));
    const unused = ['reserved', 'waiting'].flatMap((state) => allPasses().filter((pass) => pass.state === state));
    const passes = [...tickets].flatMap(([{ ticket: old }, ticket]) => {
      const applicant = applicants.get(old);
      return applicant ? { ticket, applicant: { ...applicant, from: channel.id } } : [];
    });
    const handed = [...passes, ...unused.map(({ ticket, applicant }) => ({ ticket, applicant }))];
    // The last first, so that a freed seat goes to nobody in the queue.
    for (const pass of unused.toReversed()) pass.end('unavailable');
    runner.vacate();
    this.#vacated.set(runner, tickets);
    // A plugin's check may have left something on an applicant that cannot be sent.
    return { id: channel.id, owner: this.#self, port: channel.port, passes: copyOf(JSON.stringify(handed)) };
  }
}

const copyOf: (json: string) => HandedChannel['passes'] = JSON.parse;

/** For the program of a worker. */
export const HandOver = defineService<ChannelHandOver>('realmgate.hand-over');
