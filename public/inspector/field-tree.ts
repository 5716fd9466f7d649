import type { Meaning } from '../../src/inspection/index.js';
import { clamp, element, indexAt, onKeys } from './dom.js';
import { type Part, pathTo } from './frame-parts.js';

/** A long array is shown this many items at a time. */
const PAGE = 100;
/** Groups start open while the tree has fewer rows than this. */
const OPEN_ROWS = 60;

interface Row {
  part: Part;
  depth: number;
  parent: Row | undefined;
  /** On the row that stands for items out of view: brings them in. */
  turnPage?: () => void;
}

let trees = 0;

function meaningElement(meaning: Meaning): HTMLElement {
  if ('lacking' in meaning) return element('span', 'lacking faint', meaning.lacking);
  const spans = meaning.spans.map(({ text, color = '' }) => {
    const span = element('span', '', text);
    span.style.color = color;
    return span;
  });
  return element('span', meaning.spans.some(({ color }) => color) ? 'meaning coloured' : 'meaning', ...spans);
}

/** A frame's parts as a tree that the arrow keys walk. */
export class FieldTree {
  readonly element = element('div', 'fields');
  readonly #id = `fields-${++trees}`;
  readonly #onSelect: (part: Part) => void;
  readonly #isOpen = new Map<Part, boolean>();
  readonly #firstShown = new Map<Part[], number>();
  #parts: Part[] = [];
  #rows: Row[] = [];
  #selected: Part | undefined;

  constructor(onHover: (part?: Part) => void, onSelect: (part: Part) => void) {
    this.#onSelect = onSelect;
    const tree = Object.assign(this.element, { role: 'tree', ariaLabel: 'Fields', tabIndex: 0 });
    const current = (): number => this.#rows.findIndex(({ part }) => part === this.#selected);
    const move = (index: number): void => this.#choose(this.#rows[clamp(index, 0, this.#rows.length - 1)]);
    tree.addEventListener('mouseover', (event) => onHover(this.#rows[indexAt(event) ?? -1]?.part));
    tree.addEventListener('mouseleave', () => onHover());
    tree.addEventListener('click', (event) => {
      const row = this.#rows[indexAt(event) ?? -1];
      this.#choose(row);
      this.#toggle(row);
    });
    const fold = (isOpening: boolean): void => {
      const row = this.#rows[current()];
      if (row?.part.parts && this.#isOpen.get(row.part) !== isOpening) this.#toggle(row);
      else if (!isOpening) this.#choose(row?.parent);
      else if (row?.part.parts) move(current() + 1);
    };
    onKeys(tree, {
      ArrowDown: () => move(current() + 1),
      ArrowUp: () => move(current() - 1),
      ArrowRight: () => fold(true),
      ArrowLeft: () => fold(false),
      Home: () => move(0),
      End: () => move(Infinity),
      Enter: () => this.#toggle(this.#rows[current()]),
    });
  }

  show(parts: Part[]): void {
    this.#parts = parts;
    this.#selected = undefined;
    this.#isOpen.clear();
    this.#firstShown.clear();
    this.#draw();
    this.element.scrollTop = 0;
  }

  /** Highlights the innermost row in view that holds a byte, and gives its part. */
  hover(offset: number | undefined): Part | undefined {
    const holders = offset === undefined ? [] : pathTo(this.#parts, offset).map(({ part }) => part);
    const index = this.#rows.findLastIndex(({ part }) => holders.includes(part));
    this.element.querySelector('.hovered')?.classList.remove('hovered');
    this.element.children[index]?.classList.add('hovered');
    return this.#rows[index]?.part;
  }

  /** Opens the tree down to the field that holds a byte, and selects it. */
  reveal(offset: number): Part | undefined {
    const path = pathTo(this.#parts, offset);
    let siblings = this.#parts;
    for (const { part, index } of path) {
      this.#firstShown.set(siblings, index - (index % PAGE));
      this.#isOpen.set(part, true);
      siblings = part.parts?.() ?? [];
    }
    this.#draw();
    this.#select(path.at(-1)?.part);
    return this.#selected;
  }

  #choose(row: Row | undefined): void {
    if (!row) return;
    this.#select(row.part);
    this.#onSelect(row.part);
  }

  #select(part: Part | undefined): void {
    this.#selected = part;
    this.element.querySelector('[aria-selected=true]')?.setAttribute('aria-selected', 'false');
    const row = this.element.children[this.#rows.findIndex((each) => each.part === part)];
    row?.setAttribute('aria-selected', 'true');
    this.element.setAttribute('aria-activedescendant', row?.id ?? '');
    if (!(row instanceof HTMLElement)) return;
    // Unlike scrollIntoView, this leaves the page where it is.
    const tree = this.element;
    tree.scrollTop = Math.min(
      Math.max(tree.scrollTop, row.offsetTop + row.offsetHeight - tree.clientHeight),
      row.offsetTop,
    );
  }

  #toggle(row: Row | undefined): void {
    if (row?.turnPage) row.turnPage();
    else if (row?.part.parts) this.#isOpen.set(row.part, !this.#isOpen.get(row.part));
    else return;
    this.#draw();
    this.#select(this.#selected);
  }

  #list(parts: Part[], parent?: Row): void {
    const depth = parent ? parent.depth + 1 : 0;
    const first = this.#firstShown.get(parts) ?? 0;
    const listRest = (name: string, from: number, to: number, page: number): void => {
      if (from >= to) return;
      const [start, end] = [parts[from]?.start ?? 0, parts[to - 1]?.end ?? 0];
      const part: Part = { name, start, end, role: 'framing', describe: () => ({ value: `${to - from} more` }) };
      const turnPage = (): void => {
        this.#firstShown.set(parts, page);
        this.#selected = parts[page];
      };
      this.#rows.push({ part, depth, parent, turnPage });
    };
    listRest('Show earlier', 0, first, first - PAGE);
    for (const part of parts.slice(first, first + PAGE)) {
      const row = { part, depth, parent };
      const isRoomy = this.#rows.push(row) < OPEN_ROWS || depth === 0;
      if (!this.#isOpen.has(part)) this.#isOpen.set(part, isRoomy && part.role === 'field');
      if (part.parts && this.#isOpen.get(part)) this.#list(part.parts(), row);
    }
    listRest('Show later', first + PAGE, parts.length, first + PAGE);
  }

  #draw(): void {
    this.#rows = [];
    this.#list(this.#parts);
    this.element.replaceChildren(...this.#rows.map((row, index) => this.#rowElement(row, index)));
  }

  #rowElement({ part, depth, turnPage }: Row, index: number): HTMLElement {
    const { value, type, doc = '', meaning } = part.describe();
    const row = element(
      'div',
      `row ${turnPage ? 'more' : part.role}`,
      element('span', 'name', part.name),
      element('span', 'content', element('span', 'value mono', value), ' ', meaning && meaningElement(meaning)),
      element('span', 'type mono faint', type),
    );
    row.dataset.index = String(index);
    row.style.setProperty('--depth', String(depth));
    if (part.parts) row.ariaExpanded = String(this.#isOpen.get(part));
    return Object.assign(row, {
      id: `${this.#id}-${index}`,
      role: 'treeitem',
      ariaLevel: String(depth + 1),
      title: doc,
    });
  }
}
