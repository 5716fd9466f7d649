import { z } from 'zod';
import type { Settings } from '../plugins/index.js';
import { isTimeZone, WEEKDAYS } from './data/calendar.js';
import { jwtSettings } from './login/jwt.js';

const accountSettings = z.strictObject({
  registration: z.boolean().default(true),
  shortest_password: z.int().min(1).max(19).default(8),
  token_days: z.number().positive().max(3650).default(30),
  hash_cost: z.int().min(1).max(18).default(15),
});
export type AccountSettings = z.output<typeof accountSettings>;

/** `true` stands for the defaults, and so does the key with nothing after it. */
const switchedOn = (value: unknown) => (value === true || value === null ? {} : value === false ? undefined : value);

const auth = z.strictObject({
  jwt: jwtSettings.optional(),
  guests: z.boolean().default(false),
  accounts: z
    .preprocess<unknown, z.ZodOptional<typeof accountSettings>, boolean | z.input<typeof accountSettings>>(
      switchedOn,
      accountSettings.optional(),
    )
    .optional(),
});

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
  accounts_per_hour: z.int().positive().default(600),
  wrong_passwords_per_address: z.int().positive().default(200),
  wrong_passwords_per_account: z.int().positive().default(20),
};

export type PlayersLimits = Settings<typeof playersLimits>;
export type PlayersConfig = Settings<typeof playersSettings> & {
  limits: PlayersLimits;
  channels: { id: string; rule?: string }[];
};
