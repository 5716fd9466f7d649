import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type ClientOptions } from '../../client/index.js';
import { isLoopback } from '../../net/index.js';
import { withTimeout } from '../../plugins/index.js';
import { RealmgateError, type JoinRequest } from '../../wire/index.js';
import { RunningBot } from './bot.js';
import { chatter } from './chatter.js';
import { planOf, type BotOptions, type Plan } from './options.js';
import { Tally, type BotReport } from './tally.js';

const PROGRESS_MS = 500;
/** How long the server gets to deliver what is still under way at the end. */
const SETTLE_MS = 10_000;

/** Plays simulated players against a server, and stops by itself. It rejects only if it cannot begin. */
export async function runBots(options: BotOptions = {}): Promise<BotReport> {
  const plan = planOf(options);
  const { count, ramp, seconds, script = chatter(plan.bytes), signal, onProgress } = plan;
  const requestOf = await requestsOf(plan);
  const clientOptions = clientOptionsOf(plan);
  const tally = new Tally(count);
  const bots: RunningBot[] = [];
  const progress = onProgress && setInterval(() => onProgress(tally.report()), PROGRESS_MS);
  const wait = (milliseconds: number) => sleep(milliseconds, undefined, { signal }).catch(() => undefined);

  try {
    const start = performance.now();
    for (let index = 0; index < count && !signal?.aborted; index++) {
      const bot = new RunningBot(plan, clientOptions, tally);
      bots.push(bot);
      void bot.start(index, script, requestOf(index));
      const ahead = start + ((index + 1) * 1000) / ramp - performance.now();
      if (ahead > 0 && index + 1 < count) await wait(ahead);
    }
    await wait(seconds * 1000);
    // After the first round the server has everything, and after the second so have the bots.
    const settled = Promise.all(bots.map((bot) => bot.quieten())).then(() =>
      Promise.all(bots.map((bot) => bot.ping())),
    );
    await withTimeout(SETTLE_MS, settled);
    const { playing } = tally;
    await Promise.all(bots.map((bot) => bot.close()));
    const report = tally.report();
    return { ...report, bots: { ...report.bots, playing } };
  } finally {
    clearInterval(progress);
    tally.stop();
  }
}

/** A server on this machine may advertise its public name, and load that was aimed here must not go there. */
function clientOptionsOf({ url, transport, version, protocol, lag }: Plan): ClientOptions {
  const name = new URL(url).hostname.replace(/^\[(.*)]$/, '$1');
  return { transport, version, protocol, lag, channelAddress: isLoopback(name) ? name : undefined };
}

/** Asking for the list also shows at once whether the server is there. */
async function requestsOf({ url, channels, host, room, match, token, queue, resumable }: Plan) {
  const [firstHost] = Object.keys(await new Client(url).list());
  if ((room ?? match) !== undefined) return (): JoinRequest => ({ room, match, token, resumable });
  const host_name = channels.length > 0 ? undefined : (host ?? firstHost);
  if (channels.length === 0 && host_name === undefined)
    throw new RealmgateError('not_found', `${url} lists no channels. Name one to join.`);
  return (index: number): JoinRequest => ({
    channel: channels[index % channels.length],
    host_name,
    token,
    queue,
    resumable,
  });
}
