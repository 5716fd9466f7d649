import { Client, Declined, Refused } from '../../client/index.js';
import type { CallArguments, ClientEventMap, ClientOptions, Recipient } from '../../client/index.js';
import type { Call, Packet } from '../../packets/index.js';
import type { JoinRequest } from '../../wire/index.js';
import type { Plan } from './options.js';
import type { Tally } from './tally.js';

/** What a script is given. */
export interface Bot {
  /** From 0. */
  index: number;
  /** It has not joined yet, so handlers added now miss nothing. */
  client: Client;
  /** Adds a sample to the report's row of that name. */
  record: (name: string, milliseconds: number) => void;
}

/** What a script makes of a bot. */
export interface Behaviour {
  /** More fields for its join, such as a token. */
  request?: JoinRequest;
  /** Runs `rate` times a second while it is seated. A tick that is still running makes it miss the next. */
  tick?: () => unknown;
}

/** Runs once for each bot, before it joins. */
export type BotScript = (bot: Bot) => Behaviour | undefined | Promise<Behaviour | undefined>;

const PING_MS = 1000;

class CountingClient extends Client {
  readonly #tally: Tally;
  readonly #calls = new Set<Promise<unknown>>();

  constructor(url: string, options: ClientOptions, tally: Tally) {
    super(url, options);
    this.#tally = tally;
    super.on('frame', () => tally.received++);
  }

  /** A handler's exception is counted. Left uncaught, it would end the whole run with no report. */
  override on(topic: Packet | keyof ClientEventMap, handler: (...values: never[]) => unknown): () => void {
    const guarded = (...values: unknown[]) => this.#tally.attempt(() => Reflect.apply(handler, undefined, values));
    return typeof topic === 'string' ? super.on(topic, guarded) : super.on(topic, guarded);
  }

  override send<In>(packet: Packet<In>, value: NoInfer<In>, to?: Recipient): void {
    super.send(packet, value, to);
    this.#tally.sent++;
  }

  /** Each reply is timed under its call's name. A decline is counted, and is an error only if the script throws it on. */
  override async call<In, Out>(call: Call<In, unknown, never, Out>, ...rest: CallArguments<NoInfer<In>>): Promise<Out> {
    const asked = performance.now();
    this.#tally.sent++;
    const answer = super.call(call, ...rest);
    this.#calls.add(answer);
    try {
      const reply = await answer;
      this.#tally.received++;
      this.#tally.record(call.name, performance.now() - asked);
      return reply;
    } catch (error) {
      if (error instanceof Declined) this.#tally.count('declined', `${call.name}: ${error.code}`);
      throw error;
    } finally {
      this.#calls.delete(answer);
    }
  }

  /** Leaving sooner would drop the calls that are under way, and report that as the server's fault. */
  callsSettled(): Promise<unknown> {
    return Promise.allSettled(this.#calls);
  }

  override sendFrame(frame: Uint8Array): void {
    super.sendFrame(frame);
    this.#tally.sent++;
  }
}

/** One simulated player, from its join to its goodbye. */
export class RunningBot {
  readonly #client: CountingClient;
  readonly #plan: Plan;
  readonly #tally: Tally;
  #ticker?: NodeJS.Timeout;
  #pinger?: NodeJS.Timeout;
  #isStopping = false;
  #hasAnswer = false;

  constructor(plan: Plan, options: ClientOptions, tally: Tally) {
    const client: Client = (this.#client = new CountingClient(plan.url, options, tally));
    this.#plan = plan;
    this.#tally = tally;
    client.on('error', tally.failed);
    client.on('retry', ({ cause }) => tally.count('retries', cause.reason));
    client.on('state', (state) => state === 'resuming' && tally.resumes++);
    client.on('joined', () => tally.playing++);
    client.on('closed', ({ reason, unconfirmed }) => {
      tally.playing--;
      if (reason !== 'left' && reason !== 'transferred') tally.count('closed', reason);
      else if (reason === 'left' && unconfirmed > 0 && !plan.protocol) tally.count('closed', 'unanswered');
    });
  }

  async start(index: number, script: BotScript, request: JoinRequest): Promise<void> {
    const [client, tally] = [this.#client, this.#tally];
    tally.started++;
    try {
      const behaviour = await script({ index, client, record: tally.record });
      if (this.#isStopping) return;
      const asked = performance.now();
      const { external } = await client.join({ ...request, ...behaviour?.request });
      this.#hasAnswer = true;
      if (external) return tally.count('refusals', 'external');
      tally.record('join', performance.now() - asked);
      tally.joined++;
      this.#play(behaviour?.tick);
    } catch (error) {
      if (this.#isStopping) return;
      this.#hasAnswer = true;
      if (error instanceof Refused) tally.count('refusals', `${error.reason}: ${error.message}`);
      else tally.failed(error);
    }
  }

  /** Stops sending, and waits for the server to catch up, so that the slowest packets are in the report too. */
  async quieten(): Promise<void> {
    this.#isStopping = true;
    clearTimeout(this.#ticker);
    clearInterval(this.#pinger);
    if (this.#client.seat) return void (await Promise.all([this.ping(), this.#client.callsSettled()]));
    if (!this.#hasAnswer) this.#tally.count('refusals', `still ${this.#client.state} at the end`);
    await this.#client.leave();
  }

  async ping(): Promise<void> {
    const sent = performance.now();
    const record = () => this.#tally.record('round trip', performance.now() - sent);
    const canPing = this.#plan.protocol === undefined || this.#plan.protocol.ping;
    // A flush fails when the session ends, which is counted there.
    if (canPing && this.#client.seat) await this.#client.flush().then(record, () => undefined);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #play(tick: Behaviour['tick']): void {
    if (this.#isStopping) return;
    this.#pinger = setInterval(() => void this.ping(), PING_MS);
    if (!tick || this.#plan.rate === 0) return;
    const tally = this.#tally;
    const period = 1000 / this.#plan.rate;
    // By the clock and at a phase of its own, so that a slow server does not lighten its own load.
    let due = performance.now() + Math.random() * period;
    let isBusy = false;
    const run = () => {
      const now = performance.now();
      const missed = Math.max(0, Math.floor((now - due) / period));
      due += (missed + 1) * period;
      this.#ticker = setTimeout(run, due - now);
      if (!this.#client.seat) return;
      tally.missedTicks += missed + Number(isBusy);
      if (isBusy) return;
      const running = tally.attempt(tick);
      isBusy = running !== undefined;
      void running?.then(() => (isBusy = false));
    };
    this.#ticker = setTimeout(run, due - performance.now());
  }
}
