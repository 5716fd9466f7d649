import { z } from 'zod';
import { defineOperation } from '../plugins/index.js';
import type { Meter } from '../stats/index.js';
import type { ModeQueue } from './mode-queue.js';
import type { ModeSettings } from './settings.js';

const seconds = (what: string) => z.number().nullable().describe(`${what}, in seconds.`);

const modeState = z.object({
  name: z.string(),
  room: z.string(),
  teams: z.array(z.number()),
  waiting: z.number().describe('Players who wait now.'),
  longest_wait: seconds('Of those who wait now'),
  median_wait: seconds('Of the last 200 players who were matched'),
  p95_wait: seconds('What 95% of those waited at most'),
  matches: z.number().describe('Matches made since the matchmaker started in its process.'),
});

type ModeState = z.output<typeof modeState>;

export const matchOperations = {
  listMatchModes: defineOperation({
    route: 'GET /admin/match-modes',
    commands: { matchmaker: { yields: true } },
    summary: 'Lists the kinds of match, with how many wait and for how long',
    input: z.strictObject({}),
    output: z.array(modeState),
    // Each process names its own modes, and only the matchmaker's has anything to count.
    everywhere(lists) {
      const busiestLast = lists.flat().sort((a, b) => a.waiting + a.matches - b.waiting - b.matches);
      const byName = new Map(busiestLast.map((mode) => [mode.name, mode]));
      return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name));
    },
  }),
};

const rounded = (value: number | null = null) => value && Math.round(value * 100) / 100;

export const stateOf = ({ name, room, teams }: ModeSettings, queue?: ModeQueue): ModeState => ({
  name,
  room,
  teams,
  waiting: queue?.waiting ?? 0,
  longest_wait: queue?.waiting ? rounded(queue.longestWait) : null,
  median_wait: rounded(queue?.times.percentile(0.5)),
  p95_wait: rounded(queue?.times.percentile(0.95)),
  matches: queue?.times.matches ?? 0,
});

export function matchMeters(queues: () => ModeQueue[]): Meter[] {
  const meter = (name: string, help: string, read: (queue: ModeQueue) => number, history?: 'sum' | 'max'): Meter => ({
    name: `realmgate_${name}`,
    help,
    label: 'mode',
    ...(history && { history }),
    read: () => queues().map((queue) => [queue.pool.settings.name, read(queue)]),
  });
  return [
    meter('match_waiting', 'Players who wait for a match', ({ waiting }) => waiting, 'sum'),
    meter('match_longest_wait_seconds', 'The longest wait for a match that is going on', (queue) => queue.longestWait),
    meter('matches_total', 'Matches made', ({ times }) => times.matches),
    meter('matched_players_total', 'Players given a seat in a match', ({ times }) => times.players),
    meter('match_wait_seconds_total', 'The time that those players waited', ({ times }) => times.seconds),
  ];
}
