import { z } from 'zod';
import type { Processes } from '../../directory/index.js';
import { RealmgateError } from '../../wire/index.js';
import { storedFeatures, type StoredFeatures, type PlayerDocument } from '../data/document.js';
import { amendment, type Amendment } from '../data/draft.js';
import type { LoadedPlayers } from './loaded-players.js';
import { loan, type Loan, type Loans } from '../transactions/loans.js';

/** For a question that a running process answers from memory. */
const PROMPT_SECONDS = 3;

const about = z.object({ id: z.string() });
const giveBack = about.extend({ number: z.int(), amendment: amendment.optional() });

/** Answers what other processes ask about the players held here. */
export function answerAsHolder(processes: Processes, loaded: LoadedPlayers, loans: Loans): void {
  const answer = (topic: string, handler: (id: string) => unknown) =>
    processes.answer(topic, async (message) => (await handler(about.parse(message).id)) ?? null);
  answer('players.peek', (id) => loaded.get(id)?.saver.snapshot());
  answer('players.check_hand_over', (id) => {
    if (loaded.get(id)) loaded.checkHandOver();
    return loaded.get(id)?.saver.snapshot();
  });
  answer('players.hand_over', (id) => loaded.handOver(id));
  answer('players.taken', (id) => loaded.checkLease(id));
  answer('players.lend', (id) => loans.lend(id));
  processes.answer('players.give_back', (message) => {
    const { id, number, amendment } = giveBack.parse(message);
    return loans.takeBack(id, number, amendment);
  });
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

  async lend(): Promise<Loan | undefined> {
    return loan.nullable().parse(await this.#ask('players.lend', PROMPT_SECONDS)) ?? undefined;
  }

  async giveBack(number: number, amendment?: Amendment): Promise<boolean> {
    return (await this.#ask('players.give_back', undefined, { number, amendment })) === true;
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
