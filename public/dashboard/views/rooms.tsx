import { route } from '../../admin-api.js';
import { counted } from '../../inspector/dom.js';
import { may } from '../credential.js';
import { ask } from '../form.js';
import { age } from '../format.js';
import { useShowMore } from '../pages.js';
import { Table, Trouble } from '../parts.js';
import { place } from '../place.js';
import { change, usePolled, type Answer } from '../server.js';
import { MatchModes } from './match-modes.js';

type Room = Answer<'listRooms'>[number];

const ACCESS = { public: 'Anyone', code: 'With its code', sent: 'Those who are sent' };

const close = ({ id, connections }: Room) =>
  ask({
    title: `Close ${id}`,
    text: `It has ${counted(connections, 'player')}, whose game there ends at once.`,
    fields: [{ name: 'message', label: 'Message to the players' }],
    verb: 'Close the room',
    isFinal: true,
    submit: (filled) => change(route`DELETE admin/open-rooms/${id}`, filled).then(() => `Closed ${id}.`),
  });

const COLUMNS = {
  Room: ({ id }: Room) => <a href={route`#sessions?channel=${id}`}>{id}</a>,
  Kind: ({ kind }: Room) => <a href={route`#rooms?kind=${kind}`}>{kind}</a>,
  Seats: ({ connections, max_connections }: Room) => `${connections} of ${max_connections}`,
  Admits: ({ access, locked }: Room) => (locked ? <span class="badge warn">locked</span> : ACCESS[access]),
  Fields: ({ fields }: Room) =>
    Object.entries(fields)
      .map(([name, value]) => `${name}: ${String(value)}`)
      .join(', '),
  Open: ({ since }: Room) => <time title={since}>{age((Date.now() - Date.parse(since)) / 1000)}</time>,
  '': (room: Room) => (
    <>
      <a class="button" href={route`#entities?channel=${room.id}`} aria-label={`Entities of ${room.id}`}>
        Entities
      </a>
      {may('moderate') && (
        <button aria-label={`Close ${room.id}`} onClick={() => close(room)}>
          Close
        </button>
      )}
    </>
  ),
};

export function Rooms() {
  const kind = place.use().query.get('kind');
  const [shown, more] = useShowMore();
  const ofKind = kind === null ? '' : route`&kind=${kind}`;
  const { data, error } = usePolled<Room[]>(route`GET admin/open-rooms?limit=${shown + 1}` + ofKind);
  return (
    <>
      <MatchModes />
      <div class="bar tools">
        {kind !== null && (
          <a class="button" href="#rooms" aria-label={`Of the kind ${kind}. Show every kind`}>
            {kind} ✕
          </a>
        )}
        <p class="faint">
          {data && (data.length > shown ? `More than ${counted(shown, 'room')}` : counted(data.length, 'room'))}
        </p>
      </div>
      <Trouble error={error} />
      <Table
        label="Rooms"
        items={data?.slice(-shown).reverse()}
        keyOf={({ id }) => id}
        columns={COLUMNS}
        error={error}
        empty="No room is open."
      />
      {more(data?.length)}
    </>
  );
}
