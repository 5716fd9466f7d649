import { route } from '../../admin-api.js';
import { age, whole } from '../format.js';
import { Table } from '../parts.js';
import { usePolled, type Answer } from '../server.js';

type Mode = Answer<'listMatchModes'>[number];

const waitOf = (seconds: number | null) => (seconds === null ? '–' : age(seconds));

const COLUMNS = {
  Mode: ({ name, room }: Mode) => <a href={route`#rooms?kind=${room}`}>{name}</a>,
  Teams: ({ teams }: Mode) => (teams.length > 4 ? `${teams.length} teams` : teams.join(' v ')),
  Waiting: ({ waiting }: Mode) => whole(waiting),
  'Longest now': ({ longest_wait }: Mode) => waitOf(longest_wait),
  'Median wait': ({ median_wait }: Mode) => waitOf(median_wait),
  '95% within': ({ p95_wait }: Mode) => waitOf(p95_wait),
  Matches: ({ matches }: Mode) => whole(matches),
};

/** The matchmaker's waiting times. A game that has no mode shows nothing. */
export function MatchModes() {
  const { data } = usePolled<Mode[]>('GET admin/match-modes');
  if (!data?.length) return null;
  return <Table label="Matchmaker" items={data} keyOf={({ name }) => name} columns={COLUMNS} empty="" />;
}
