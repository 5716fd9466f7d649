import { Capture, CaptureInspector, type Legend, parseHex } from '../../src/inspection/index.js';
import { type Catalog, catalogOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { byId, type Child, counted, element } from './dom.js';
import { type Label, labelCells, labelOf } from './frame-label.js';
import { FrameView } from './frame-view.js';
import { PickList } from './pick-list.js';

/** A text area takes seconds to lay out megabytes, so a longer paste is treated like a file. */
const MAX_PASTE = 200_000;
/** How long the count of a capture's frames may hold the page at a time. */
const SLICE_MS = 20;
const NOT_A_FRAME: Label = { title: 'Not a frame', status: 'unknown', words: 'unknown not a frame' };

/** The capture, as a list of frames beside the one that is picked. */
export class FramesPage {
  readonly search = byId('frame-search', HTMLInputElement);
  readonly #hex = byId('hex', HTMLTextAreaElement);
  readonly #hexError = byId('hex-error', HTMLElement);
  readonly #framing = byId('framing', HTMLSelectElement);
  readonly #problemsOnly = byId('problems-only', HTMLInputElement);
  readonly #count = byId('frame-count', HTMLElement);
  readonly #view = new FrameView();
  readonly #legend: Legend;
  readonly #onSource: (name: string | undefined) => void;
  readonly #list = new PickList<number>(
    byId('frame-list', HTMLElement),
    this.search,
    (index) => this.#row(index),
    () => this.showFrame(),
  );
  #catalog = catalogOf([]);
  #capture = new Capture(new Uint8Array(), 'feather');
  #inspector = new CaptureInspector(this.#capture, this.#catalog);
  /** The labels of the frames that have been checked, so that a new filter reads none again. Equal ones are shared. */
  #labels: Label[] = [];
  readonly #sharedLabels = new Map<string, Label>();
  #surveys = 0;

  /** `onSource` hears where the capture is from, unless that is the text area. */
  constructor(legend: Legend, onSource: (name: string | undefined) => void) {
    this.#legend = legend;
    this.#onSource = onSource;
    byId('frame', HTMLElement).append(this.#view.element);
    this.#hex.addEventListener('input', () => this.#readHex(this.#hex.value));
    this.#hex.addEventListener('paste', (event) => {
      const text = event.clipboardData?.getData('text') ?? '';
      if (text.length <= MAX_PASTE) return;
      event.preventDefault();
      this.#readHex(text, 'Pasted hex');
    });
    this.#framing.addEventListener('change', () => this.#cut(this.#capture.bytes));
    for (const filter of [this.search, this.#problemsOnly]) filter.addEventListener('input', () => void this.#survey());
    // A browser may have restored the text from before a reload.
    this.#readHex(this.#hex.value);
  }

  setCatalog(catalog: Catalog): void {
    this.#catalog = catalog;
    this.#cut(this.#capture.bytes);
  }

  setBytes(bytes: Uint8Array, source?: string): void {
    if (source !== undefined) this.#hex.value = '';
    this.#hexError.textContent = '';
    this.#onSource(source && `${source}: ${counted(bytes.length, 'byte')}`);
    this.#cut(bytes);
  }

  showFrame(): void {
    const index = this.#list.picked;
    const { problem, length, bytes } = this.#capture;
    byId('welcome', HTMLElement).hidden = bytes.length > 0;
    this.#view.element.hidden = index === undefined;
    if (index === undefined) return;
    const junk = index === length ? problem?.message : undefined;
    this.#view.show(this.#capture.frame(index), this.#inspector.inspect(index), this.#legend, junk);
  }

  #readHex(text: string, source?: string): void {
    try {
      this.setBytes(parseHex(text), source);
    } catch (error) {
      this.setBytes(new Uint8Array());
      this.#hexError.textContent = messageOf(error);
    }
  }

  #cut(bytes: Uint8Array): void {
    const framing = (['feather', 'darkrift'] as const).find((name) => name === this.#framing.value);
    this.#capture = Capture.of(bytes, this.#catalog, framing);
    this.#inspector = new CaptureInspector(this.#capture, this.#catalog);
    this.#labels = [];
    this.#sharedLabels.clear();
    void this.#survey();
  }

  #labelOf(index: number): Label {
    if (index === this.#capture.length) return NOT_A_FRAME;
    const label = labelOf(this.#capture.frame(index), this.#inspector.inspect(index));
    const key = `${label.status} ${label.title} ${label.words}`;
    if (!this.#sharedLabels.has(key)) this.#sharedLabels.set(key, label);
    return this.#sharedLabels.get(key) ?? label;
  }

  #row(index: number): Child[] {
    const cells = labelCells(this.#labels[index] ?? this.#labelOf(index), this.#capture.frame(index));
    return [element('span', 'mono faint number', String(index + 1)), ...cells];
  }

  /** Lists the frames that pass the filter, and counts problems, a slice at a time so that the page keeps answering. */
  async #survey(): Promise<void> {
    const survey = ++this.#surveys;
    const total = this.#capture.length + (this.#capture.problem ? 1 : 0);
    const query = this.search.value.trim().toLowerCase();
    const problemsOnly = this.#problemsOnly.checked;
    const isFiltered = query !== '' || problemsOnly;
    const listed: number[] = [];
    if (!isFiltered) for (let index = 0; index < total; index++) listed.push(index);
    this.#list.show(listed, this.#list.picked);

    let [index, problems] = [0, 0];
    while (survey === this.#surveys) {
      for (const deadline = performance.now() + SLICE_MS; index < total; index++) {
        if (index % 16 === 15 && performance.now() > deadline) break;
        const { status, words } = (this.#labels[index] ??= this.#labelOf(index));
        if (status !== 'matched') problems++;
        if (isFiltered && !(problemsOnly && status === 'matched') && words.includes(query)) listed.push(index);
      }
      this.#list.grow();
      const progress =
        index < total ? `, checking ${Math.floor((index / total) * 100)}%` : `, ${counted(problems, 'problem')}`;
      const shown = isFiltered ? `${listed.length.toLocaleString('en')} of ` : '';
      this.#count.textContent = total > 0 ? shown + counted(total, 'frame') + progress : 'No frames';
      this.#count.ariaBusy = String(index < total);
      if (index === total) return;
      await new Promise((resume) => setTimeout(resume));
    }
  }
}
