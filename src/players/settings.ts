import { z } from 'zod';
import type { Settings } from '../plugins/index.js';
import { isTimeZone, WEEKDAYS } from './data/calendar.js';
import { jwtSettings } from './login/jwt.js';

const auth = z.strictObject({ jwt: jwtSettings.optional(), guests: z.boolean().default(false) });

const resets = z.strictObject({
  time_zone: z.string().refine(isTimeZone, 'Expected a time zone such as Asia/Shanghai').default('UTC'),
  hour: z.int().min(0).max(23).default(0),
  weekday: z.string().toLowerCase().pipe(z.enum(WEEKDAYS)).default('monday'),
});

export const playersSettings = {
  auth: auth.optional(),
  players: z
    .strictObject({ save_seconds: z.number().min(0.05).max(300).default(1), resets: resets.prefault({}) })
    .prefault({}),
};

const seconds = z.number().positive().max(3600);

export const playersLimits = {
  login_seconds: seconds.default(60),
  turn_seconds: seconds.default(15),
  waiting_turns: z.int().positive().default(1000),
  guests_per_hour: z.int().min(0).default(600),
};

export type PlayersLimits = Settings<typeof playersLimits>;
export type PlayersConfig = Settings<typeof playersSettings> & {
  limits: PlayersLimits;
  channels: { id: string; rule?: string }[];
};
