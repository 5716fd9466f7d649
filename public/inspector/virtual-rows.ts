import { clamp, element } from './dom.js';

/** Browsers cap an element's height. Past this one, the scroll bar stands for the rows at a smaller scale. */
const MAX_HEIGHT = 8_000_000;

/** Scrolls through any number of rows of one height, of which only those in view exist. */
export class VirtualRows {
  readonly #viewport: HTMLElement;
  readonly #rowHeight: number;
  readonly #render: (index: number) => HTMLElement;
  readonly #track = element('div', 'rows-track');
  readonly #window = element('div');
  #count = 0;
  #shown = '';

  constructor(viewport: HTMLElement, rowHeight: number, render: (index: number) => HTMLElement) {
    this.#viewport = viewport;
    this.#rowHeight = rowHeight;
    this.#render = render;
    this.#track.append(this.#window);
    viewport.append(this.#track);
    viewport.classList.add('rows');
    viewport.style.setProperty('--row-height', `${rowHeight}px`);
    viewport.addEventListener('scroll', () => this.#place());
    new ResizeObserver(() => this.#place()).observe(viewport);
  }

  get pageSize(): number {
    return Math.max(1, Math.floor(this.#viewport.clientHeight / this.#rowHeight));
  }

  /** Draws the rows afresh. */
  reset(count: number): void {
    this.#shown = '';
    this.resize(count);
  }

  /** Changes the number of rows, and leaves those in view as they are. */
  resize(count: number): void {
    this.#count = count;
    this.#track.style.height = `${Math.min(count * this.#rowHeight, MAX_HEIGHT)}px`;
    this.#place();
  }

  reveal(index: number): void {
    const viewport = this.#viewport;
    const scale = this.#scale();
    const top = index * this.#rowHeight;
    const least = Math.ceil((top + this.#rowHeight - viewport.clientHeight) / scale);
    viewport.scrollTop = Math.min(Math.max(viewport.scrollTop, least), Math.floor(top / scale));
    this.#place();
  }

  #scale(): number {
    const height = this.#count * this.#rowHeight;
    const { clientHeight } = this.#viewport;
    return height > MAX_HEIGHT ? (height - clientHeight) / (MAX_HEIGHT - clientHeight) : 1;
  }

  #place(): void {
    const { scrollTop } = this.#viewport;
    const offset = scrollTop * this.#scale();
    const first = clamp(Math.floor(offset / this.#rowHeight), 0, this.#count);
    const length = Math.min(this.pageSize + 2, this.#count - first);
    this.#window.style.transform = `translateY(${scrollTop + first * this.#rowHeight - offset}px)`;
    if (this.#shown === `${first} ${length}`) return;
    this.#shown = `${first} ${length}`;
    this.#window.replaceChildren(...Array.from({ length }, (_, index) => this.#render(first + index)));
  }
}
