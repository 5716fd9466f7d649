import { route } from '../../admin-api.js';
import { may } from '../credential.js';
import { ask, type Field } from '../form.js';
import { when } from '../format.js';
import { useShowMore } from '../pages.js';
import { Search, Table, Trouble, useSearch } from '../parts.js';
import { change, usePolled, type Answer } from '../server.js';

type Ban = Answer<'unban'> | Answer<'banAddress'>;

const TERMS: Field[] = [
  { name: 'hours', label: 'Hours', kind: 'number', hint: 'Empty bans for good.' },
  { name: 'message', label: 'Message to the player', kind: 'paragraph' },
];

const secondsOf = (hours: unknown) => (typeof hours === 'number' ? hours * 3600 : undefined);
const nameOf = (ban: Ban) => ('id' in ban ? ban.id : ban.address);

const banPlayer = (id: string) =>
  ask({
    title: `Ban ${id}`,
    text: 'Their sessions end at once, and they cannot log in until the ban is over or lifted.',
    fields: TERMS,
    verb: 'Ban',
    isFinal: true,
    async submit({ hours, message }) {
      const terms = { message, seconds: secondsOf(hours) };
      const { warning } = await change<Answer<'ban'>>(route`POST admin/players/${id}/ban`, terms);
      return warning ? { warning } : `Banned ${id}.`;
    },
  });

export const banAddress = (value?: string) =>
  ask({
    title: 'Ban an address',
    text: 'Everyone who plays or waits from there is put out at once. Many players may share one address.',
    fields: [
      { name: 'address', label: 'Address or range', value, required: true, hint: 'Such as 203.0.113.0/24.' },
      ...TERMS,
    ],
    verb: 'Ban',
    isFinal: true,
    async submit({ address, hours, message }) {
      await change('POST admin/address-bans', { address, message, seconds: secondsOf(hours) });
      return `Banned ${String(address)}.`;
    },
  });

const unban = (ban: Ban) =>
  ask({
    title: `Lift the ban on ${nameOf(ban)}`,
    verb: 'Lift ban',
    async submit() {
      await change(
        'id' in ban ? route`DELETE admin/players/${ban.id}/ban` : route`DELETE admin/address-bans/${ban.address}`,
      );
      return `Lifted the ban on ${nameOf(ban)}.`;
    },
  });

/** Bans an id, or lifts the ban that it has. `whom` says who that is, where a page shows more than one. */
export const BanButton = ({ id, ban, whom = '' }: { id: string; ban: Ban | null | undefined; whom?: string }) =>
  may('moderate') && (
    <button onClick={() => (ban ? unban(ban) : banPlayer(id))}>
      {ban ? `Lift ban${whom && ` on ${whom}`}` : `Ban ${whom}`.trim()}
    </button>
  );

export function Bans() {
  const [box, sought] = useSearch();
  const [shown, more] = useShowMore();
  const ofPlayers = usePolled<Ban[]>('GET admin/bans');
  const ofAddresses = usePolled<Ban[]>('GET admin/address-bans');
  const wanted = sought.toLowerCase();
  const found = ofPlayers.data
    ?.concat(ofAddresses.data ?? [])
    .filter((one) => nameOf(one).toLowerCase().includes(wanted))
    .sort((a, b) => Date.parse(b.since) - Date.parse(a.since));
  return (
    <>
      <div class="bar tools">
        <Search label="Id or address" {...box} />
        {may('moderate') && <button onClick={() => banAddress()}>Ban an address</button>}
      </div>
      <Trouble error={ofPlayers.error ?? ofAddresses.error} />
      <Table
        label="Bans"
        items={found?.slice(0, shown)}
        keyOf={(one) => ('id' in one ? `player ${one.id}` : one.address)}
        error={ofPlayers.error}
        empty={wanted ? 'No ban matches.' : 'Nobody is banned.'}
        columns={{
          'Player or address': (one) =>
            'id' in one ? <a href={route`#players?id=${one.id}`}>{one.id}</a> : one.address,
          Message: ({ message }) => message,
          Since: ({ since }) => when(since),
          Until: ({ until }) => (until ? when(until) : 'for good'),
          '': (one) =>
            may('moderate') && (
              <button aria-label={`Lift the ban on ${nameOf(one)}`} onClick={() => unban(one)}>
                Lift
              </button>
            ),
        }}
      />
      {more(found?.length)}
    </>
  );
}
