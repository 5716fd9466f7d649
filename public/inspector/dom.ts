export type Child = Node | string | false | undefined;

/** An element with its children. Strings become text nodes, so nothing from a packet is ever read as HTML. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = '',
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

export function button(text: string, onClick: () => void, ariaLabel: string | null = null): HTMLButtonElement {
  return Object.assign(element('button', 'small', text), { onclick: onClick, ariaLabel });
}

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} #${id}.`);
}

/** The number in the `data-index` of the nearest element around an event's target that has one. */
export function indexAt({ target }: Event): number | undefined {
  const found = target instanceof Element ? target.closest('[data-index]') : null;
  return found ? Number(found.getAttribute('data-index')) : undefined;
}

/** Runs the action for a key that is pressed alone, in place of what the browser would do. */
export function onKeys(target: HTMLElement, actions: Partial<Record<string, () => void>>): void {
  target.addEventListener('keydown', (event) => {
    const action = event.altKey || event.ctrlKey || event.metaKey ? undefined : actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

export const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(value, max));

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
