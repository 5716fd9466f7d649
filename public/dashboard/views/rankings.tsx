import { useState } from 'preact/hooks';
import { route } from '../../admin-api.js';
import { may } from '../credential.js';
import { ask } from '../form.js';
import { whole } from '../format.js';
import { PagedTable } from '../pages.js';
import { Search, Table, Trouble, useSearch, type TableProps } from '../parts.js';
import { place } from '../place.js';
import { change, usePolled, type Answer } from '../server.js';

type Ranking = Answer<'listRankings'>[number];
type Score = Answer<'listScores'>[number];

const setScore = (name: string, { id, score }: Score) =>
  ask({
    title: `Set the score of ${id} in ${name}`,
    // A number field would take no fraction and nothing below zero.
    fields: [{ name: 'score', label: 'Score', value: score, required: true }],
    verb: 'Set',
    async submit(filled) {
      const body = { score: Number(filled.score) };
      const { rank } = await change<Score>(route`PUT admin/stored/rankings/${name}/${id}`, body);
      return `${id} now has rank ${whole(rank)}.`;
    },
  });

const removeScore = (name: string, season: string, { id }: Score) =>
  ask({
    title: `Remove ${id} from ${name}`,
    text: 'Everyone below moves up. The game may give them a new score.',
    verb: 'Remove',
    isFinal: true,
    submit: () =>
      change(route`DELETE admin/stored/rankings/${name}/${id}?season=${season}`).then(() => `Removed ${id}.`),
  });

function Around({ line, ...table }: { line: string } & Omit<TableProps<Score>, 'items'>) {
  const { data, error } = usePolled<Score[]>(`${line}&limit=11`, 'once');
  return (
    <>
      <Trouble error={error} />
      <Table {...table} items={data} error={error} />
    </>
  );
}

function Scores({ name, around }: { name: string; around: string }) {
  const [box, sought] = useSearch(around);
  const [season, setSeason] = useState('current');
  const { data } = usePolled<Ranking[]>(route`GET admin/stored/rankings?search=${name}&limit=1000`, 'once');
  const ranking = data?.find((one) => one.name === name);
  const line = route`GET admin/stored/rankings/${name}?season=${season}`;
  const columns = {
    Id: ({ id }: Score) => {
      const text = id === sought ? <mark>{id}</mark> : id;
      return ranking?.players ? <a href={route`#players?id=${id}`}>{text}</a> : text;
    },
    Rank: ({ rank }: Score) => whole(rank),
    Score: ({ score }: Score) => score,
    '': (one: Score) => (
      <>
        {may('admin') && season === 'current' && (
          <button aria-label={`Set the score of ${one.id}`} onClick={() => setScore(name, one)}>
            Set
          </button>
        )}
        {may('moderate') && (
          <button aria-label={`Remove ${one.id}`} onClick={() => removeScore(name, season, one)}>
            Remove
          </button>
        )}
      </>
    ),
  };
  const table = { label: 'Scores', keyOf: ({ id }: Score) => id, columns };
  return (
    <>
      <div class="bar tools">
        <a class="button" href="#rankings" aria-label={`In ${name}. Show every ranking`}>
          {name} ✕
        </a>
        <Search label="A whole id" {...box} />
        {ranking?.seasons && (
          <button aria-pressed={season === 'last'} onClick={() => setSeason(season === 'last' ? 'current' : 'last')}>
            Last season
          </button>
        )}
      </div>
      {sought ? (
        <Around {...table} line={line + route`&around=${sought}`} empty="This id has no score here." />
      ) : (
        <PagedTable {...table} line={line} empty="This season has no scores." />
      )}
    </>
  );
}

function List() {
  const [box, sought] = useSearch();
  return (
    <>
      <div class="bar tools">
        <Search label="Start of a name" {...box} />
      </div>
      <PagedTable
        label="Rankings"
        line={route`GET admin/stored/rankings?search=${sought}`}
        afterOf={({ name }: Ranking) => name}
        keyOf={({ name }) => name}
        empty={sought ? 'No ranking matches.' : 'No ranking has a score yet.'}
        columns={{
          Ranking: ({ name }) => <a href={route`#rankings?name=${name}`}>{name}</a>,
          Order: ({ order }) => `${order} first`,
          Seasons: ({ seasons }) => seasons ?? 'none',
        }}
      />
    </>
  );
}

export function Rankings() {
  const { query } = place.use();
  const name = query.get('name');
  return name ? <Scores key={String(query)} name={name} around={query.get('around') ?? ''} /> : <List />;
}
