import { z } from 'zod';
import type { Settings } from '../plugins/index.js';

const MOST_PLAYERS = 200;
const MOST_TRAITS = 16;

/** The names that a rule has for every player, beside the mode's traits. */
export const BUILT_IN_TRAITS = ['rating', 'waited'];

export const sumOf = (numbers: readonly number[]): number => numbers.reduce((sum, one) => sum + one, 0);

/** All of a mode but its functions. It travels with each request, so the matchmaker's process need not have the plugin. */
export const modeSettings = z
  .strictObject({
    name: z.string().regex(/^[\w-]{1,32}$/, 'Expected up to 32 letters from a to z, digits, _ or -'),
    room: z.string(),
    teams: z
      .array(z.int().min(1))
      .min(1)
      .refine((sizes) => sumOf(sizes) <= MOST_PLAYERS, `A match has at most ${MOST_PLAYERS} players`),
    spread: z
      .strictObject({
        initial: z.number().min(0).default(100),
        perSecond: z.number().min(0).default(10),
        most: z.number().min(0).optional(),
      })
      .prefault({}),
    shortHanded: z.strictObject({ afterSeconds: z.number().min(0), teams: z.array(z.int().min(0)) }).optional(),
    rule: z.string().optional(),
    traits: z
      .array(
        z
          .string()
          .regex(/^[a-z]\w{0,31}$/i, 'Expected a name of a letter, and then up to 31 letters, digits or _')
          .refine((name) => !BUILT_IN_TRAITS.includes(name), 'A trait cannot be named rating or waited'),
      )
      .max(MOST_TRAITS),
  })
  .refine(
    ({ teams, shortHanded: { teams: fewest = teams } = {} }) =>
      fewest.length === teams.length && fewest.every((size, team) => size <= (teams[team] ?? 0)),
    { path: ['shortHanded', 'teams'], error: 'Expected a size for each team, and none above its full size' },
  );

export type ModeSettings = z.output<typeof modeSettings>;

export const trait = z
  .union([z.string().max(100), z.int(), z.boolean()], 'Expected short text, a whole number or a boolean')
  .optional();

export const matchLimits = {
  match_places_per_address: z.int().positive().default(256),
};

export type MatchLimits = Settings<typeof matchLimits> & Record<'queue_size' | 'queue_grace_seconds', number>;
