import { z } from 'zod';
import type { Settings } from '../plugins/index.js';

export const partyLimits = {
  party_size: z.int().min(2).max(100).default(8),
  party_away_seconds: z.number().min(0).max(86_400).default(30),
  invitation_seconds: z.number().positive().max(3600).default(60),
  invitations_per_minute: z.int().positive().default(20),
};

export type PartyLimits = Settings<typeof partyLimits>;
