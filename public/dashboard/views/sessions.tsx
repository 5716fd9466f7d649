import { useState } from 'preact/hooks';
import { route } from '../../admin-api.js';
import { counted } from '../../inspector/dom.js';
import { may } from '../credential.js';
import { ask } from '../form.js';
import { age } from '../format.js';
import { PagedTable } from '../pages.js';
import { Search, useSearch } from '../parts.js';
import { place } from '../place.js';
import { change, POLL_MS, usePolled, type Answer } from '../server.js';
import { banAddress } from './bans.js';

type Session = Answer<'listSessions'>[number];

const nameOf = ({ player, identity, session, channel }: Session) =>
  player ?? identity ?? `session ${session} of ${channel}`;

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
  Player: ({ identity, player, held }: Session) => (
    <>
      {identity === null ? (
        <span class="faint">Anonymous</span>
      ) : (
        <a href={route`#players?id=${player ?? identity}`}>{player ?? identity}</a>
      )}{' '}
      {player !== null && player !== identity && <span class="faint">of {identity} </span>}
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
      {may('admin') && (
        <a
          class="button"
          href={route`../inspector/#trace=${session.id}`}
          target="_blank"
          rel="opener"
          aria-label={`Trace ${nameOf(session)}`}
        >
          Trace
        </a>
      )}
      {may('moderate') && (
        <>
          <button aria-label={`Kick ${nameOf(session)}`} onClick={() => kick(session)}>
            Kick
          </button>
          <button aria-label={`Ban the address of ${nameOf(session)}`} onClick={() => banAddress(session.address)}>
            Ban address
          </button>
        </>
      )}
    </>
  ),
};

export function Sessions() {
  const address = place.use().query;
  const [box, sought] = useSearch(address.get('search') ?? '');
  const [isPaused, setPaused] = useState(false);
  const everyMs = isPaused ? 'once' : POLL_MS;
  const channel = address.get('channel');
  const query = route`search=${sought}` + (channel === null ? '' : route`&channel=${channel}`);
  const total = usePolled<Answer<'countSessions'>>(`GET admin/session-count?${query}`, everyMs).data?.sessions;
  return (
    <>
      <div class="bar tools">
        <Search label="Player, address, channel or #12" {...box} />
        {channel !== null && (
          <a class="button" href="#sessions" aria-label={`In ${channel}. Show every channel`}>
            In {channel} ✕
          </a>
        )}
        <button aria-pressed={isPaused} title="Keeps the rows from moving" onClick={() => setPaused(!isPaused)}>
          Pause
        </button>
        <p class="faint">{total !== undefined && counted(total, 'session')}</p>
      </div>
      <PagedTable<Session>
        label="Sessions"
        line={`GET admin/sessions?${query}`}
        isReversed
        {...{ everyMs, total }}
        keyOf={({ id }) => id}
        columns={COLUMNS}
        empty={sought ? 'No session matches.' : 'Nobody is playing.'}
      />
    </>
  );
}
