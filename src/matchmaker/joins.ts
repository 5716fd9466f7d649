import type { Application } from '../admission/index.js';
import type { Cluster } from '../cluster/index.js';
import type { ChannelRow, Processes } from '../directory/index.js';
import { defineService } from '../plugins/index.js';
import { standInRow } from '../rooms/index.js';
import { malformed, RealmgateError, type Refusal } from '../wire/index.js';
import { NO_SUCH_MODE } from './modes.js';
import { APPLY, modeOfChannel, MODES, NO_MATCHMAKER, PLACE_LOST } from './requests.js';
import type { AskQueues, MatchGrant, MatchRequest } from './requests.js';

/** How long this process trusts what it has heard of the others' modes, and how long it waits to hear. */
const LOOKUP_SECONDS = 1;

const NOT_TEXT = malformed('match: Expected the name of a kind of match');

interface JoinDeps {
  ownModes: ReadonlyMap<string, unknown>;
  processes: Processes;
  cluster: Cluster;
  ask: AskQueues;
  /** Aborted when this process stops. */
  signal: AbortSignal;
}

/** Takes requests for matches to the matchmaker. Every process has one, whether or not it has the game's plugins. */
export class MatchJoins {
  readonly #deps: JoinDeps;
  #others = { asOf: -Infinity, modes: new Map<string, string[]>() };
  #lookup?: Promise<void>;

  constructor(deps: JoinDeps) {
    this.#deps = deps;
  }

  /** The matchmaker itself, wherever it runs. */
  get ask(): AskQueues {
    return this.#deps.ask;
  }

  /** The row that stands for a mode while a client waits, if the id is one of those. */
  waitingRow(id: string): ChannelRow | undefined {
    return modeOfChannel(id) === undefined ? undefined : standInRow(id);
  }

  /** Answers a request that has `match`. */
  async reserve(application: Application): Promise<MatchGrant | Refusal> {
    const mode = application.request.match;
    return typeof mode === 'string' ? this.apply({ mode, application }) : NOT_TEXT;
  }

  /** A second attempt covers a process that has died with the first. */
  async apply(wish: MatchRequest, attempts = 2): Promise<MatchGrant | Refusal> {
    const { processes, signal } = this.#deps;
    if (signal.aborted || attempts === 0) return NO_MATCHMAKER;
    const owners = await this.ownersOf(wish.mode);
    const owner = owners[Math.floor(Math.random() * owners.length)];
    if (owner === undefined) return NO_SUCH_MODE;
    return APPLY.ask(processes, owner, wish).catch((error: unknown) => {
      if (error instanceof RealmgateError) return this.apply(wish, attempts - 1);
      throw error;
    });
  }

  /** Answers with a seat, a refusal, or after a few seconds with the place. */
  async wait(channel: string, ticket: string): Promise<MatchGrant | Refusal> {
    if (!(await this.#isKnown(channel))) return PLACE_LOST;
    return this.#deps.ask('poll', ticket).catch(() => PLACE_LOST);
  }

  /** `leave` gives up a place, or the seat that has come of it. `pause` says that its client has dropped. */
  tell(what: 'leave' | 'pause', channel: string, ticket: string): void {
    // A place that nobody polls ends by itself.
    this.#isKnown(channel)
      .then((isKnown) => (isKnown ? this.#deps.ask(what, ticket) : undefined))
      .catch(() => undefined);
  }

  /** The processes that have a mode, or with none given, any mode. If this one does, it alone is given. */
  async ownersOf(mode?: string): Promise<string[]> {
    const { ownModes, processes } = this.#deps;
    if (mode === undefined ? ownModes.size > 0 : ownModes.has(mode)) return [processes.self];
    const known = () =>
      [...this.#others.modes]
        .filter(([, modes]) => (mode === undefined ? modes.length > 0 : modes.includes(mode)))
        .flatMap(([process]) => (processes.isReachable(process) ? [process] : []));
    if (known().length === 0) await this.#lookUp();
    else if (performance.now() - this.#others.asOf > LOOKUP_SECONDS * 1000) void this.#lookUp();
    return known();
  }

  /** With no mode there is no matchmaker, and a question for it would wait in vain. */
  async #isKnown(channel: string): Promise<boolean> {
    return !this.#deps.signal.aborted && (await this.ownersOf(modeOfChannel(channel))).length > 0;
  }

  #lookUp(): Promise<void> {
    const { cluster, processes } = this.#deps;
    const askOne = async (process: string): Promise<[string, string[]]> => [
      process,
      await MODES.ask(processes, process, null, LOOKUP_SECONDS).catch(() => this.#others.modes.get(process) ?? []),
    ];
    return (this.#lookup ??= Promise.all(cluster.others().map(askOne)).then((answers) => {
      this.#others = { asOf: performance.now(), modes: new Map(answers) };
      this.#lookup = undefined;
    }));
  }
}

export const MatchRouting = defineService<MatchJoins>('realmgate.match-joins');
