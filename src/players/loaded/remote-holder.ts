import { z } from 'zod';
import type { Processes } from '../../directory/index.js';
import { RealmgateError } from '../../wire/index.js';
import { storedFeatures, type StoredFeatures, type PlayerDocument } from '../data/document.js';
import type { LoadedPlayers } from './loaded-players.js';
import type { HoldOutcome, PlayerChange } from '../transactions/player-hold.js';
import { holdAnswer, longestHoldSeconds } from '../transactions/remote-holds.js';

/** For a question that a running process answers from memory. */
const PROMPT_SECONDS = 3;

const about = z.object({ id: z.string() });

/** Answers what other processes ask about the players held here. */
export function answerAsHolder(processes: Processes, loaded: LoadedPlayers): void {
  const answer = (topic: string, handler: (id: string) => unknown) =>
    processes.answer(topic, async (message) => (await handler(about.parse(message).id)) ?? null);
  answer('players.peek', (id) => loaded.get(id)?.saver.snapshot());
  answer('players.check_hand_over', (id) => {
    if (loaded.get(id)) loaded.checkHandOver();
    return loaded.get(id)?.saver.snapshot();
  });
  answer('players.hand_over', (id) => loaded.handOver(id));
  answer('players.taken', (id) => loaded.checkLease(id));
}

/** The other process that a document names as its holder, if any. */
export const holderOf = (doc: PlayerDocument | undefined, processes: Processes): RemoteHolder | undefined =>
  doc?.holder && doc.holder !== processes.self ? new RemoteHolder(processes, doc.holder, doc.id) : undefined;

/** Another process, as the holder of one player. */
export class RemoteHolder {
  readonly #processes: Processes;
  readonly #process: string;
  readonly #id: string;

  constructor(processes: Processes, process: string, id: string) {
    this.#processes = processes;
    this.#process = process;
    this.#id = id;
  }

  async peek(): Promise<StoredFeatures | undefined> {
    return storedFeatures.nullable().parse(await this.#ask('players.peek', PROMPT_SECONDS)) ?? undefined;
  }

  /** The same, but it fails if the holder could not hand the player over just now. */
  async checkHandOver(): Promise<StoredFeatures | undefined> {
    return storedFeatures.nullable().parse(await this.#ask('players.check_hand_over', PROMPT_SECONDS)) ?? undefined;
  }

  async handOver(): Promise<void> {
    await this.#ask('players.hand_over');
  }

  /** Holds the player for one attempt at a transaction. */
  async hold(stamp: string, turnSeconds: number): Promise<z.output<typeof holdAnswer>> {
    return holdAnswer.parse(await this.#ask('players.hold', longestHoldSeconds(turnSeconds), { stamp }));
  }

  /** See `PlayerHold.apply`. A holder that does not answer counts as one that has given way. */
  async apply(stamp: string, change: PlayerChange): Promise<boolean> {
    const answer = await this.#ask('players.apply', PROMPT_SECONDS, { stamp, ...change }).catch((error: unknown) => {
      if (!(error instanceof RealmgateError && error.code === 'unavailable')) throw error;
    });
    return answer === true;
  }

  /** A holder that this does not reach finds out the outcome from the store. */
  async release(stamp: string, outcome: HoldOutcome): Promise<void> {
    await this.#ask('players.release', PROMPT_SECONDS, { stamp, outcome }).catch(() => undefined);
  }

  /** Catches a failed question: it gives nothing if the process is gone, and otherwise throws the error again. */
  readonly unlessGone = async (error: unknown): Promise<undefined> => {
    if (await this.#processes.isGone(this.#process)) return undefined;
    throw error;
  };

  /** Tells a process that was taken for dead that it has lost the player, in case it is still running. */
  tellTaken(): void {
    this.#ask('players.taken', PROMPT_SECONDS).catch(() => undefined);
  }

  async #ask(topic: string, seconds?: number, fields?: object): Promise<unknown> {
    if (!this.#processes.isReachable(this.#process))
      throw new RealmgateError('unavailable', `The process that holds ${JSON.stringify(this.#id)} does not answer.`);
    return this.#processes.ask(this.#process, topic, { id: this.#id, ...fields }, seconds);
  }
}
