import { type Legend, printable, type ReadFrame } from '../../src/inspection/index.js';
import { toHex } from '../../src/packets/index.js';
import { button, counted, element } from './dom.js';
import { FieldTree } from './field-tree.js';
import { partsOf } from './frame-parts.js';
import { HexView } from './hex-view.js';

export const STATUS_CLASS = { matched: 'good', partial: 'warn', unknown: 'bad', damaged: 'bad' };

function copy(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- navigator.clipboard is missing on plain HTTP.
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return isCopied;
}

/** What the bytes at the cursor would be as each common type, for working out a frame that no packet describes. */
function guessesAt(frame: Uint8Array, at: number): string {
  const bytes = frame.subarray(at, at + 16);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const text = new TextDecoder('gbk').decode(bytes).split(/[\p{Cc}\uFFFD]/u)[0];
  const guesses = [
    `Byte ${at}`,
    bytes.length >= 1 && `u8 ${view.getUint8(0)}`,
    bytes.length >= 2 && `u16 ${view.getUint16(0, true)}`,
    bytes.length >= 4 && `u32 ${view.getUint32(0, true)}`,
    bytes.length >= 4 && `f32 ${Number(view.getFloat32(0, true).toPrecision(6))}`,
    text && `gbk ${printable(text)}`,
  ];
  return guesses.flatMap((guess) => (guess ? guess.replace(' ', '\u00a0') : [])).join(' · ');
}

/** One frame, as hex beside its field tree, each highlighting the other. It needs theme.css and frame-view.css. */
export class FrameView {
  readonly element: HTMLElement;
  readonly #heading = element('div', 'bar');
  readonly #problem = element('p', 'problem');
  readonly #guesses = element('p', 'guesses mono faint');
  #frame: Uint8Array = new Uint8Array();

  readonly #hex: HexView = new HexView(
    (offset) => this.#hex.mark('hovered', this.#tree.hover(offset)),
    (offset) => {
      this.#hex.mark('selected', this.#tree.reveal(offset));
      this.#guesses.textContent = guessesAt(this.#frame, offset);
    },
  );

  readonly #tree: FieldTree = new FieldTree(
    (part) => this.#hex.mark('hovered', part),
    (part) => {
      this.#hex.reveal(part.start);
      this.#hex.mark('selected', part);
      this.#guesses.textContent = guessesAt(this.#frame, part.start);
    },
  );

  constructor() {
    const bytes = element('div', 'bytes', this.#hex.element, this.#guesses);
    const panes = element('div', 'panes', bytes, this.#tree.element);
    this.element = element('div', 'frame-view', element('div', 'top', this.#heading, this.#problem), panes);
  }

  show(read: ReadFrame, legend: Legend): void {
    const { bytes: frame, offset, from, problem: damage } = read.frame;
    const { status, title } = read.label;
    const { problem, packet } = read.inspection ?? {};
    const parts = partsOf(read, legend);
    const source = packet?.source && `${packet.source.file}:${packet.source.line}`;
    const place = [counted(frame.length, 'byte'), offset !== undefined && `at ${offset}`, from && `from the ${from}`];
    const copier = button('Copy as hex', () => {
      copier.textContent = copy(toHex(frame).replace(/..(?!$)/g, '$& ')) ? 'Copied' : 'The browser refused';
    });
    this.#frame = frame;
    this.#heading.replaceChildren(
      element('h2', '', status === 'unknown' ? 'Unknown' : title),
      element('span', `badge ${STATUS_CLASS[status]}`, status),
      element('span', 'faint', [place.filter(Boolean).join(' '), source, packet?.doc].filter(Boolean).join(' · ')),
      frame.length > 0 ? copier : '',
    );
    this.#problem.className = `problem ${STATUS_CLASS[status]}`;
    this.#problem.textContent = damage ?? (problem ? `Stopped at byte ${problem.at}: ${problem.message}` : '');
    this.#guesses.textContent = '';
    this.#hex.show(frame, parts);
    this.#tree.show(parts);
  }
}
