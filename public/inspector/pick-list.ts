import { type Child, clamp, element, indexAt, onKeys } from './dom.js';
import { VirtualRows } from './virtual-rows.js';

const ROW_HEIGHT = 28;

/** A list box of any length, in which one item is picked by mouse or keys. */
export class PickList<Item> {
  readonly #box: HTMLElement;
  readonly #rows: VirtualRows;
  readonly #onPick: (item: Item | undefined) => void;
  #items: readonly Item[] = [];
  #picked = -1;

  constructor(box: HTMLElement, search: HTMLElement, render: (item: Item) => Child[], onPick: (item?: Item) => void) {
    this.#box = box;
    this.#onPick = onPick;
    this.#rows = new VirtualRows(box, ROW_HEIGHT, (index) => {
      const item = this.#items[index];
      const row = element('div', 'option', ...(item === undefined ? [] : render(item)));
      row.dataset.index = String(index);
      return Object.assign(row, {
        id: `${box.id}-${index}`,
        role: 'option',
        ariaSelected: String(index === this.#picked),
        ariaPosInSet: String(index + 1),
        ariaSetSize: String(this.#items.length),
      });
    });
    Object.assign(box, { role: 'listbox', tabIndex: 0 });
    box.addEventListener('click', (event) => this.#pick(indexAt(event) ?? this.#picked));
    const steps = {
      ArrowDown: () => this.#pick(this.#picked + 1),
      ArrowUp: () => this.#pick(this.#picked - 1),
      PageDown: () => this.#pick(this.#picked + this.#rows.pageSize),
      PageUp: () => this.#pick(this.#picked - this.#rows.pageSize),
    };
    onKeys(box, { ...steps, Home: () => this.#pick(0), End: () => this.#pick(Infinity) });
    onKeys(search, { ...steps, Enter: () => box.focus() });
  }

  get picked(): Item | undefined {
    return this.#items[this.#picked];
  }

  /** Shows `items`, and picks `wanted` if it is among them, else the first. */
  show(items: readonly Item[], wanted?: Item): void {
    this.#items = items;
    this.#pick(wanted === undefined ? 0 : items.indexOf(wanted));
  }

  /** Takes note that the array of items has grown. */
  grow(picksLast = false): void {
    const last = this.#items.length - 1;
    if (picksLast && this.#picked !== last) this.#pick(last);
    else if (this.#picked < 0) this.#pick(0);
    else this.#rows.resize(this.#items.length);
  }

  #pick(index: number): void {
    const { length } = this.#items;
    this.#picked = length > 0 ? clamp(index, 0, length - 1) : -1;
    this.#rows.reset(length);
    this.#rows.reveal(this.#picked);
    this.#box.setAttribute('aria-activedescendant', length > 0 ? `${this.#box.id}-${this.#picked}` : '');
    this.#onPick(this.picked);
  }
}
