// Whatever players type goes into the page as text, never as HTML.

export function find<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`The page has no #${id}.`);
}

export const part = (id: string): HTMLElement => find(id, HTMLElement);

export function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export const button = (onclick: () => unknown, ...children: (Node | string)[]): HTMLButtonElement =>
  Object.assign(make('button', ...children), { type: 'button', onclick });

export const scoreLine = ({ name, caught }: { name: string; caught: number }): HTMLLIElement =>
  make('li', make('bdi', name), make('b', `${caught}`));

/** Gives the keyboard back to the game. */
export function blur(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
