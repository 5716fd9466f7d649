// The list of channels, and joining one or a quick match. In a game, the same panel changes channel.
import { Refused, type Client, type JoinRequest, type ServerList } from 'realmgate/client';
import { Enter, RACE, type WeeklyPlace } from '../world.js';
import { blur, button, make, part, scoreLine } from './dom.js';
import { chosenGuest, keepGuest } from './guests.js';
import { clearMessage, showQueue, tell, tellRefusal } from './notices.js';

/** It is set while this tab is in a race. */
const RACING = 'fireflies racing';

async function showWeek(): Promise<void> {
  const answer = await fetch('week').catch(() => undefined);
  if (!answer?.ok) return;
  const places = (await answer.json()) as WeeklyPlace[];
  part('week-places').replaceChildren(...places.map(scoreLine));
  part('week').hidden = places.length === 0;
}

function showChannels(list: ServerList, onPick: (channel: string) => unknown): void {
  const rows: HTMLElement[] = Object.entries(list).flatMap(([host, channels]) => [
    make('h2', host),
    ...channels.map(({ id, name }) => {
      const row = button(() => onPick(id), make('b', name), make('span'));
      return Object.assign(row, { id: `channel-${id}` });
    }),
  ]);
  if (rows.length === 0) rows.push(make('p', 'No channel is open right now. They will appear here as they open.'));
  // While only the counts move, the buttons stay, and so do the focus and a click that is under way.
  const outline = (nodes: ArrayLike<Element>) => Array.from(nodes, (node) => node.id || node.textContent).join();
  if (outline(rows) !== outline(part('channels').children)) part('channels').replaceChildren(...rows);
  for (const { id, connections, max_connections } of Object.values(list).flat())
    part(`channel-${id}`).lastElementChild?.replaceChildren(`${connections} / ${max_connections}`);
}

export function startLobby(client: Client): void {
  const titles = new Map<string | undefined, string>();
  let name = '';

  /** The panel closes only over a game. */
  function showPanel(isOpen: boolean): void {
    part('lobby').hidden = !isOpen && client.seat !== undefined;
    if (part('lobby').hidden) blur();
    else void showWeek();
  }

  function leaveQueue(): void {
    client.cancelJoin();
    showQueue();
  }

  async function join(request: JoinRequest): Promise<void> {
    if (client.seat && request.channel === client.seat.channel) return showPanel(false);
    clearMessage();
    try {
      if (client.seat) await client.join(request);
      else await joinAs(chosenGuest(), request);
    } catch (error) {
      // Anything else is a join that a later one has cancelled.
      if (!(error instanceof Refused)) return;
      showQueue();
      if (!request.rejoin) tellRefusal(error);
    }
  }

  async function joinAs(guest: { name: string; token?: string }, request: JoinRequest): Promise<void> {
    const token = guest.token ?? (await client.createGuest()).token;
    keepGuest((name = guest.name), (client.token = token));
    try {
      await client.join(request);
    } catch (error) {
      if (!guest.token || !(error instanceof Refused) || error.reason !== 'auth') throw error;
      // The server's data may have been wiped, and the guest with it. The old token stays until a new one gets in.
      client.token = (await client.createGuest()).token;
      await client.join(request);
      keepGuest(name, client.token);
      tell('You start again at 0', `This server no longer knows ${name}.`);
    }
  }

  client.watch(
    (list) => {
      for (const [host, channels] of Object.entries(list))
        for (const channel of channels) titles.set(channel.id, `${host}: ${channel.name}`);
      showChannels(list, (channel) => join({ channel, queue: true }));
    },
    () => part('channels').replaceChildren(make('p', 'Looking for the server…')),
  );
  client.on('queue', ({ channel, position, size }) => {
    const [heading, words] =
      channel === `match:${RACE.mode}`
        ? ['Looking for a rival', 'If nobody comes, you race alone.']
        : [`${titles.get(channel) ?? channel} is full`, `You are number ${position} of ${size} in the queue.`];
    showQueue({ heading, words, leave: leaveQueue });
  });
  client.on('joined', ({ channel }) => {
    const isRace = channel?.startsWith(`${RACE.mode}.`);
    if (isRace) sessionStorage.setItem(RACING, 'yes');
    // If the session ends first, `closed` tells the player why.
    client.call(Enter, { name }).catch(() => client.seat && tell('This channel has no meadow'));
    part('channels-button').textContent = isRace ? 'Quick match' : (titles.get(channel) ?? 'Channels');
    document.body.classList.add('playing');
    showQueue();
    showPanel(false);
  });
  client.on('closed', () => {
    sessionStorage.removeItem(RACING);
    document.body.classList.remove('playing');
    showPanel(true);
  });

  // Without a goodbye, the server holds the seat for a while. In a race that lets the player come back after a refresh.
  addEventListener('pagehide', () => void (sessionStorage.getItem(RACING) ?? client.leave()));
  if (sessionStorage.getItem(RACING)) void join({ rejoin: true });
  sessionStorage.removeItem(RACING);
  void showWeek();

  part('quick-match').onclick = () => join({ match: RACE.mode });
  part('channels-button').onclick = () => showPanel(part('lobby').hidden !== false);
  part('back').onclick = part('meadow').onpointerdown = () => showPanel(false);
  part('leave').onclick = () => (leaveQueue(), client.leave());
  addEventListener('keydown', ({ key }) => {
    if (key !== 'Escape') return;
    clearMessage();
    showPanel(false);
  });
}
