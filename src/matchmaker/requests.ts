// What the processes of a service say to each other about matches.
import { z } from 'zod';
import type { Application, Grant, GroupGrant } from '../admission/index.js';
import type { Cluster } from '../cluster/index.js';
import { defineRequest } from '../directory/index.js';
import type { ClientAddress } from '../net/index.js';
import type { Party } from '../parties/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { Contender } from './pair-rule.js';
import type { ModeSettings } from './settings.js';

export const SINGLETON = 'realmgate.matchmaker';
/** Longer than a poll is held, and than the matchmaker takes to start again elsewhere. */
const ANSWER_SECONDS = 30;

/** The client libraries ask again when they hear this. */
export const PLACE_LOST = refuse('ticket', 'The matchmaker does not know this ticket. Ask for the match again.');
export const NO_MATCHMAKER = refuse('unavailable', 'The matchmaker is not available. Try again shortly.');

/** A place in the wait, with the mode's stand-in for a channel, or a seat in a room. */
export type MatchGrant = Grant & { channel: string; ticket: string };

/** One who has passed the checks and been rated. */
export interface Candidate extends Contender {
  player: string | undefined;
  client: ClientAddress;
  /** Of a client that asked for itself. Anyone else is online, and is transferred. */
  application?: Application;
}

export interface Entry {
  mode: ModeSettings;
  /** The host of the mode's rooms. */
  host: string;
  asker: Candidate;
  party: Party | undefined;
  /** The online members that a party's leader takes along. */
  along: Candidate[];
}

/** One who is put on a team. `key` tells apart those who have no id. */
export interface Recruit extends Contender {
  key: string;
  id?: string | undefined;
  team: number;
  party?: string | undefined;
}

/** What a running match lacks. It must be said again within a few seconds, or it is forgotten. */
export interface VacancyNotice {
  room: string;
  mode: ModeSettings;
  host: string;
  players: Contender[];
  free: number[];
  /** The ids of those who are on its teams, or have been taken off them. */
  barred: string[];
  waitedMs: number;
}

/** What the singleton answers. */
export interface QueueCalls {
  enter(entry: Entry): Promise<MatchGrant | Refusal>;
  /** Answers when there is a seat or a refusal, and otherwise after a few seconds. */
  poll(ticket: string): Promise<MatchGrant | Refusal>;
  /** The client has dropped. It keeps its place, and is not matched until it polls again. */
  pause(ticket: string): void;
  leave(ticket: string): void;
  cancel(player: string): boolean;
  setVacancy(notice: VacancyNotice): void;
}

const queueCall = z.object({
  call: z.enum(['enter', 'poll', 'pause', 'leave', 'cancel', 'setVacancy']),
  input: z.unknown(),
});

export type AskQueues = <Name extends keyof QueueCalls>(
  call: Name,
  input: Parameters<QueueCalls[Name]>[0],
) => Promise<Awaited<ReturnType<QueueCalls[Name]>>>;

/** The singleton's own process calls it directly, so that a held poll keeps one promise alive and not a chain of them. */
export function queuesOf(cluster: Cluster, own: () => QueueCalls | undefined): AskQueues;
export function queuesOf(cluster: Cluster, own: () => QueueCalls | undefined): unknown {
  return (call: keyof QueueCalls, input: unknown) => {
    const queues = own();
    if (!queues) return cluster.askSingleton(SINGLETON, { call, input }, ANSWER_SECONDS);
    return Promise.resolve(answerCall(queues, { call, input }));
  };
}

/** The other end of `queuesOf`. */
export function answerCall(queues: QueueCalls, message: unknown): unknown {
  const { call, input } = queueCall.parse(message);
  return Reflect.apply(queues[call].bind(queues), undefined, [input]);
}

export type MatchRequest = { mode: string } & (
  { application: Application } | { player: string; fields: Record<string, unknown> }
);

/** The names of the modes that a process has. */
export const MODES = defineRequest<null, string[]>('matches.modes');
export const APPLY = defineRequest<MatchRequest, MatchGrant | Refusal>('matches.apply');
export const SEAT = defineRequest<{ room: string; recruits: (Recruit & { application?: Application })[] }, GroupGrant>(
  'matches.seat',
);

const PREFIX = 'match:';

/** A waiting client names this in place of a channel. */
export const waitingChannel = (mode: string): string => PREFIX + mode;
export const modeOfChannel = (id: string): string | undefined =>
  id.startsWith(PREFIX) ? id.slice(PREFIX.length) : undefined;
