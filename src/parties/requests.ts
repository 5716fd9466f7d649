// What the processes of a service say to each other about parties.
import { z } from 'zod';
import { defineRequest } from '../directory/index.js';
import { party } from './stored-parties.js';

export const SINGLETON = 'realmgate.parties';
export const CHANGES_TOPIC = 'realmgate.parties';

export const partyRequest = z.object({
  action: z.enum(['of', 'invite', 'join', 'decline', 'leave', 'remove', 'promote']),
  player: z.string(),
  other: z.string(),
});
export type PartyRequest = z.output<typeof partyRequest>;

export const partyAnswer = z.object({
  party: party.optional(),
  declined: z.object({ code: z.string(), message: z.string() }).optional(),
});

export const partyChange = z.object({ party: party.optional(), before: party.optional() });

/** Whether a process counts a player who has no session as present. */
export const IS_KEPT = defineRequest<string, boolean>('parties.is-kept');
