import { route } from '../../admin-api.js';
import { when } from '../format.js';
import { PagedTable } from '../pages.js';
import { Search, useSearch } from '../parts.js';
import { place } from '../place.js';
import type { Answer } from '../server.js';
import { Player, PlayerState } from './player.js';

type Found = Answer<'listPlayers'>[number];

const COLUMNS = {
  Player: ({ id }: Found) => <a href={route`#players?id=${id}`}>{id}</a>,
  Name: ({ name }: Found) => name,
  Owner: ({ id, owner }: Found) => owner && owner !== id && <a href={route`#players?id=${owner}`}>{owner}</a>,
  State: PlayerState,
  Saved: ({ saved_at }: Found) => saved_at && when(saved_at),
};

export function Players() {
  const id = place.use().query.get('id');
  const [box, sought] = useSearch();
  return (
    <>
      <div class="bar tools">
        <Search label="Name, id or account" {...box} />
        {sought && (
          <a class="button" href={route`#players?id=${sought}`}>
            Open this id
          </a>
        )}
      </div>
      {id && <Player key={id} id={id} />}
      <PagedTable
        label="Players"
        line={route`GET admin/stored/players?search=${sought}`}
        afterOf={({ cursor }: Found) => cursor}
        keyOf={({ id }) => id}
        columns={COLUMNS}
        empty={sought ? 'No name or id begins so, and no account of that name has a player.' : 'No player is stored.'}
      />
    </>
  );
}
