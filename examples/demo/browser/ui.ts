// The page around the canvas. Whatever players type goes in as text, never as HTML.
import type { ServerList } from 'realmgate/client';

/** What the Grove's rule in realmgate.yaml asks for. */
const GOAL = 25;
const NAMES = ['Ash', 'Birch', 'Clover', 'Fern', 'Hazel', 'Juniper', 'Moss', 'Reed', 'Sorrel', 'Wren'];

function find<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`The page has no #${id}.`);
}
const part = (id: string) => find(id, HTMLElement);

function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export const canvas = find('meadow', HTMLCanvasElement);
export const chatInput = find('chat', HTMLInputElement);
export const dashButton = part('dash');
const nameInput = find('name', HTMLInputElement);

nameInput.value = localStorage.getItem('fireflies name') ?? NAMES[Math.floor(Math.random() * NAMES.length)] ?? '';
part('channels-button').onclick = () => (part('lobby').hidden = !part('lobby').hidden);
canvas.onpointerdown = () => (part('lobby').hidden = !part('game').hidden);

export const playerName = (): string => nameInput.value.trim();
export const tell = (message: string): void => part('message').replaceChildren(message);
export const showResuming = (isResuming: boolean): void => void (part('resuming').hidden = !isResuming);
export const showNoServer = (): void => part('channels').replaceChildren(make('p', 'Looking for the server…'));

export function showChannels(list: ServerList, onPick: (channel: string) => void): void {
  const rows = Object.entries(list).flatMap(([host, channels]) => [
    make('h2', host),
    ...channels.map(({ id, name }) =>
      Object.assign(make('button', make('b', name), make('span')), { id: `channel-${id}`, onclick: () => onPick(id) }),
    ),
  ]);
  // While only the counts move, the buttons stay, and so do the focus and a click that is under way.
  const outline = (nodes: ArrayLike<Element>) => Array.from(nodes, (node) => node.id || node.textContent).join();
  if (outline(rows) !== outline(part('channels').children)) part('channels').replaceChildren(...rows);
  for (const { id, connections, max_connections } of Object.values(list).flat())
    part(`channel-${id}`).lastElementChild?.replaceChildren(`${connections} / ${max_connections}`);
}

export function showLobby(): void {
  part('lobby').hidden = false;
  part('game').hidden = true;
}

export function showGame(list: ServerList, channel: string | undefined): void {
  localStorage.setItem('fireflies name', playerName());
  for (const [host, channels] of Object.entries(list))
    for (const { id, name } of channels) if (id === channel) part('channels-button').textContent = `${host}: ${name}`;
  part('lobby').hidden = true;
  part('game').hidden = false;
  part('lines').replaceChildren();
  tell('');
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

export function showScores(walkers: { id: number; name: string; caught: number }[], me: number | undefined): void {
  const best = walkers.toSorted((a, b) => b.caught - a.caught).slice(0, 6);
  part('scores').replaceChildren(...best.map(({ name, caught }) => make('li', name, make('b', String(caught)))));
  const caught = walkers.find(({ id }) => id === me)?.caught ?? 0;
  part('caught').textContent = String(caught);
  part('goal').textContent = caught < GOAL ? `${GOAL - caught} more open the Grove` : 'The Grove is open to you';
  find('progress', HTMLProgressElement).value = caught / GOAL;
}

export function addLine(name: string, text: string): void {
  const lines = part('lines');
  lines.append(make('li', make('b', name), ' ', text));
  if (lines.childElementCount > 6) lines.firstChild?.remove();
}

export function onChat(say: (text: string) => unknown): void {
  part('chat-form').onsubmit = (event) => {
    event.preventDefault();
    if (chatInput.value.trim()) say(chatInput.value);
    chatInput.value = '';
    chatInput.blur();
  };
}
