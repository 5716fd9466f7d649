// Who is playing. A guest's token is all that identifies it, and this browser keeps each one under its latest name.
import { find, part } from './dom.js';

const PREFIX = 'fireflies guest ';
const LAST_NAME = 'fireflies name';
const NAMES = ['Ash', 'Birch', 'Clover', 'Fern', 'Hazel', 'Juniper', 'Moss', 'Reed', 'Sorrel', 'Wren'];

const choice = find('guest', HTMLSelectElement);
const nameInput = find('name', HTMLInputElement);

const savedNames = () =>
  Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));
const tokenOf = (name: string) => localStorage.getItem(PREFIX + name);

function freshName(): string {
  const free = NAMES.filter((name) => !tokenOf(name));
  return free[Math.floor(Math.random() * free.length)] ?? `Guest ${savedNames().length + 1}`;
}

/** A name that is kept already means that guest. Any other renames the one who is chosen. */
export function chosenGuest(): { name: string; token: string | undefined } {
  const name = nameInput.value.trim();
  return { name, token: tokenOf(name) ?? (choice.value || undefined) };
}

export function keepGuest(name: string, token: string): void {
  localStorage.setItem(PREFIX + name, token);
  for (const old of savedNames()) if (old !== name && tokenOf(old) === token) localStorage.removeItem(PREFIX + old);
  localStorage.setItem(LAST_NAME, name);
  showGuests(name);
}

function explain(): void {
  const { name, token } = chosenGuest();
  const owner = tokenOf(name) ? name : choice.selectedOptions[0]?.text;
  part('guest-hint').textContent = token ? `You keep what ${owner ?? name} has caught.` : 'A new player starts at 0.';
}

function showGuests(chosen: string): void {
  const names = savedNames().sort();
  const options = names.map((name) => new Option(name, tokenOf(name) ?? '', false, name === chosen));
  choice.replaceChildren(new Option('New player', ''), ...options);
  part('guest-label').hidden = names.length === 0;
  nameInput.value = chosen;
  explain();
}

nameInput.oninput = explain;
choice.onchange = () => {
  nameInput.value = (choice.value ? choice.selectedOptions[0]?.text : undefined) ?? freshName();
  explain();
};
showGuests(localStorage.getItem(LAST_NAME) ?? freshName());
