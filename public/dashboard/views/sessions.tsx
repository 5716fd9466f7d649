import { useEffect, useState } from 'preact/hooks';
import { route } from '../../admin-api.js';
import { counted } from '../../inspector/dom.js';
import { ask } from '../form.js';
import { age } from '../format.js';
import { Search, Table, Trouble } from '../parts.js';
import { place } from '../place.js';
import { change, usePolled, type Answer } from '../server.js';
import { banAddress } from './bans.js';

type Session = Answer<'listSessions'>[number];

const MOST_SHOWN = 100;
const TYPING_MS = 200;

const nameOf = ({ identity, session, channel }: Session) => identity ?? `session ${session} of ${channel}`;

const kick = (session: Session) =>
  ask({
    title: `Kick ${nameOf(session)}`,
    text: `The session from ${session.address} ends at once. They can join again.`,
    fields: [{ name: 'message', label: 'Message to the player' }],
    verb: 'Kick',
    isFinal: true,
    submit: (filled) =>
      change(route`DELETE admin/sessions/${session.id}`, filled).then(() => `Kicked ${nameOf(session)}.`),
  });

const COLUMNS = {
  Player: ({ identity, held }: Session) => (
    <>
      {identity === null ? (
        <span class="faint">Anonymous</span>
      ) : (
        <a href={route`#players?id=${identity}`}>{identity}</a>
      )}{' '}
      {held && (
        <span class="badge warn" title="Its connection dropped, and it may yet resume">
          held
        </span>
      )}
    </>
  ),
  Channel: ({ channel, session }: Session) => (
    <>
      <a href={route`#sessions?channel=${channel}`}>{channel}</a> <span class="faint">#{session}</span>
    </>
  ),
  Address: ({ address }: Session) => address,
  Transport: ({ transport }: Session) => transport,
  Online: ({ since }: Session) => <time title={since}>{age((Date.now() - Date.parse(since)) / 1000)}</time>,
  '': (session: Session) => (
    <>
      <a
        class="button"
        href={route`../inspector/#trace=${session.id}`}
        target="_blank"
        rel="opener"
        aria-label={`Trace ${nameOf(session)}`}
      >
        Trace
      </a>
      <button aria-label={`Kick ${nameOf(session)}`} onClick={() => kick(session)}>
        Kick
      </button>
      <button aria-label={`Ban the address of ${nameOf(session)}`} onClick={() => banAddress(session.address)}>
        Ban address
      </button>
    </>
  ),
};

export function Sessions() {
  const [search, setSearch] = useState('');
  const [sought, setSought] = useState('');
  // A search walks every session of a running game, so it waits for a pause in the typing.
  useEffect(() => {
    const timer = setTimeout(setSought, TYPING_MS, search);
    return () => clearTimeout(timer);
  }, [search]);
  const [isPaused, setPaused] = useState(false);
  const channel = place.use().query.get('channel');
  const inChannel = channel === null ? '' : route`&channel=${channel}`;
  const polled = usePolled<Session[]>(
    route`GET admin/sessions?limit=${MOST_SHOWN + 1}&search=${sought}` + inChannel,
    isPaused,
  );
  const found = polled.data;
  return (
    <>
      <div class="bar tools">
        <Search label="Player, address or channel" value={search} onInput={setSearch} />
        {channel !== null && (
          <a class="button" href="#sessions" aria-label={`In ${channel}. Show every channel`}>
            In {channel} ✕
          </a>
        )}
        <button aria-pressed={isPaused} title="Keeps the rows from moving" onClick={() => setPaused(!isPaused)}>
          Pause
        </button>
        <p class="faint">
          {found &&
            (found.length > MOST_SHOWN
              ? `The newest ${MOST_SHOWN}. Search to find others.`
              : counted(found.length, 'session'))}
        </p>
      </div>
      <Trouble error={polled.error} />
      <Table
        label="Sessions"
        items={found?.slice(-MOST_SHOWN).reverse()}
        keyOf={({ id }) => id}
        columns={COLUMNS}
        empty={search ? 'No session matches.' : 'Nobody is playing.'}
      />
    </>
  );
}
