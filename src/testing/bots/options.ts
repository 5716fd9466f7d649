import { z } from 'zod';
import type { ClientProtocol, Lag } from '../../client/index.js';
import { validate } from '../../plugins/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { BotScript } from './bot.js';
import type { BotReport } from './tally.js';

const schema = z.object({
  /** The gateway. */
  url: z.string().default('http://127.0.0.1:44500'),
  count: z.int().min(1).max(50_000).default(50),
  /** How long they play, once the last has been started. */
  seconds: z.number().positive().max(604_800).default(10),
  /** Bots started each second. */
  ramp: z.number().min(0.1).default(200),
  /** Each bot's ticks a second. With 0 they only sit there. */
  rate: z.literal(0).or(z.number().min(0.001).max(1000)).default(10),
  /** The body of the packet that a bot with no script sends at each tick. */
  bytes: z.int().min(8).max(65_536).default(32),
  transport: z.enum(['socket.io', 'websocket', 'tcp']).default('tcp'),
  /** The channels' ids, taken in turn. Left out, the gateway picks among the channels of `host`. */
  channels: z.array(z.string()).default([]),
  /** Left out, the first host on the list. */
  host: z.string().optional(),
  /** A kind of room, which each bot asks for in place of a channel. */
  room: z.string().optional(),
  /** A mode of the matchmaker, which each bot waits for in place of a channel. */
  match: z.string().optional(),
  version: z.string().optional(),
  token: z.string().optional(),
  queue: z.boolean().default(false),
  resumable: z.boolean().default(false),
});

interface BotHooks {
  /** What each bot does. Left out, it sends packets to the others and times them. */
  script?: BotScript;
  protocol?: ClientProtocol;
  /** Makes each bot's link worse. */
  lag?: Lag;
  /** Gets the report so far, twice a second. */
  onProgress?: (report: BotReport) => void;
  /** Ends the run early. It still gives its report. */
  signal?: AbortSignal;
}

/** What `runBots` takes: the options of `realmgate bots`, and these hooks. */
export type BotOptions = z.input<typeof schema> & BotHooks;
export type Plan = z.output<typeof schema> & BotHooks;

export function planOf(options: BotOptions): Plan {
  const data = validate(schema, options);
  if ([data.channels[0], data.host, data.room, data.match].filter((target) => target !== undefined).length > 1)
    throw new RealmgateError(
      'invalid',
      'Name either channels, a host, a kind of room or a mode of match, and not several.',
    );
  return { ...options, ...data };
}
