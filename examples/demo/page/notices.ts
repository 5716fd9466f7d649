// What the server and the link have to tell the player. It lies over everything else, at the top of the screen.
import type { Client, Refused } from 'realmgate/client';
import { button, make, part } from './dom.js';

/** An operator's or a plugin's message may be as short as "Be nice", so a heading says what has happened. */
const HEADINGS: Partial<Record<string, string>> = {
  kicked: 'You were removed from the game',
  banned: 'You are banned',
  replaced: 'You are playing somewhere else',
  drained: 'The channel has closed',
  stopping: 'The server has stopped',
  dropped: 'The connection was lost',
  version: 'This channel needs another version of the game',
  rule: 'This channel is not open to you yet',
};
const ADVICE: Partial<Record<string, string>> = {
  replaced: 'To play beside yourself, choose New player.',
  dropped: 'Check your network, and pick a channel to go on.',
};

function show(id: string, ...children: (Node | string)[]): void {
  part(id).replaceChildren(...children);
  part(id).hidden = children.length === 0;
}

export const clearMessage = (): void => show('message');

export function tell(heading: string, ...details: (Node | string)[]): void {
  show('message', make('p', make('b', heading), ...details), button(clearMessage, 'OK'));
}

export function tellRefusal({ reason, message, updateUrl }: Refused): void {
  const link = updateUrl ? [' ', Object.assign(make('a', 'Get the update'), { href: updateUrl })] : [];
  tell(HEADINGS[reason] ?? 'You could not join', message, ...link);
}

export function showQueue(wait?: { heading: string; words: string; leave: () => void }): void {
  if (!wait) return show('queue');
  // The button stays while the numbers move, so that no tap on it is lost.
  if (part('queue').hidden) show('queue', make('p'), button(wait.leave, 'Leave queue'));
  part('queue').firstElementChild?.replaceChildren(make('b', wait.heading), wait.words);
}

export function startNotices(client: Client): void {
  let countdown: ReturnType<typeof setInterval> | undefined;
  function endCountdown(): void {
    clearInterval(countdown);
    show('drain');
  }

  client.on('announcement', ({ message }) => tell('From the server', message));
  client.on('drain', ({ seconds, message }) => {
    const end = Date.now() + seconds * 1000;
    const left = () => Math.max(0, Math.round((end - Date.now()) / 1000));
    const count = () => show('drain', make('p', make('b', `This channel closes in ${left()} s`), message));
    endCountdown();
    countdown = setInterval(count, 1000);
    count();
  });
  client.on('drain_cancelled', () => {
    endCountdown();
    tell('This channel stays open after all');
  });
  client.on('stalled', (isStalled) => (part('stalled').hidden = !isStalled));
  client.on('closed', ({ reason, message }) => {
    endCountdown();
    if (reason === 'left' || reason === 'transferred') return;
    tell(HEADINGS[reason] ?? 'Your game has ended', ADVICE[reason] ?? message);
  });
}
