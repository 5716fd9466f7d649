import { clamp, element, indexAt, onKeys } from './dom.js';
import { type Part, pathTo } from './frame-parts.js';
import { VirtualRows } from './virtual-rows.js';

const ROW_HEIGHT = 22;
/** The width in pixels below which a row holds 8 bytes in place of 16. */
const WIDE = 520;

type Range = Pick<Part, 'start' | 'end'>;

/** A frame's bytes, tinted field by field. */
export class HexView {
  readonly element = element('div', 'hex mono');
  readonly #rows = new VirtualRows(this.element, ROW_HEIGHT, (index) => this.#row(index));
  #frame: Uint8Array = new Uint8Array();
  #parts: Part[] = [];
  #perRow = 16;
  #cursor = -1;
  #marks: { hovered?: Range; selected?: Range } = {};

  constructor(onHover: (offset?: number) => void, onSelect: (offset: number) => void) {
    const view = Object.assign(this.element, { role: 'group', ariaLabel: 'Bytes', tabIndex: 0 });
    const select = (offset: number | undefined): void => {
      if (offset === undefined) return;
      this.#cursor = clamp(offset, 0, this.#frame.length - 1);
      this.#rows.reveal(Math.floor(this.#cursor / this.#perRow));
      onSelect(this.#cursor);
    };
    view.addEventListener('mouseover', (event) => onHover(indexAt(event)));
    view.addEventListener('mouseleave', () => onHover());
    view.addEventListener('click', (event) => select(indexAt(event)));
    onKeys(view, {
      ArrowLeft: () => select(this.#cursor - 1),
      ArrowRight: () => select(this.#cursor + 1),
      ArrowUp: () => select(this.#cursor - this.#perRow),
      ArrowDown: () => select(this.#cursor + this.#perRow),
      Home: () => select(0),
      End: () => select(Infinity),
    });
    new ResizeObserver(() => {
      const perRow = view.offsetWidth < WIDE ? 8 : 16;
      if (perRow === this.#perRow || view.offsetWidth === 0) return;
      this.#perRow = perRow;
      // The redraw changes the height, which an observer may not do.
      requestAnimationFrame(() => this.#draw());
    }).observe(view);
  }

  show(frame: Uint8Array, parts: Part[]): void {
    this.#frame = frame;
    this.#parts = parts;
    this.#cursor = -1;
    this.#marks = {};
    this.element.scrollTop = 0;
    this.#draw();
  }

  mark(kind: 'hovered' | 'selected', range: Range | undefined): void {
    this.#marks[kind] = range;
    for (const cell of this.element.querySelectorAll<HTMLElement>('[data-index]')) this.#paint(cell);
  }

  /** Scrolls to a byte and puts the cursor there. */
  reveal(offset: number): void {
    this.#cursor = offset;
    this.#rows.reveal(Math.floor(offset / this.#perRow));
  }

  #draw(): void {
    this.element.style.setProperty('--per-row', String(this.#perRow));
    this.#rows.reset(Math.ceil(this.#frame.length / this.#perRow));
  }

  #paint(cell: HTMLElement): HTMLElement {
    const at = Number(cell.dataset.index);
    for (const kind of ['hovered', 'selected'] as const) {
      const range = this.#marks[kind];
      cell.classList.toggle(kind, range !== undefined && range.start <= at && at < range.end);
    }
    cell.classList.toggle('cursor', at === this.#cursor);
    return cell;
  }

  #row(index: number): HTMLElement {
    const start = index * this.#perRow;
    const [digits, text] = [element('span', 'digits'), element('span', 'text')];
    this.#frame.subarray(start, start + this.#perRow).forEach((byte, column) => {
      const found = pathTo(this.#parts, start + column).at(-1);
      const tint = found?.part.role === 'field' ? `tint-${found.index % 4}` : found?.part.role;
      const cell = (content: string): HTMLElement => {
        const made = element('span', tint, content);
        made.dataset.index = String(start + column);
        return this.#paint(made);
      };
      digits.append(cell(byte.toString(16).padStart(2, '0')));
      text.append(cell(byte > 32 && byte < 127 ? String.fromCharCode(byte) : '·'));
    });
    const width = Math.max(4, this.#frame.length.toString(16).length);
    return element('div', 'hex-row', element('span', 'faint', start.toString(16).padStart(width, '0')), digits, text);
  }
}
