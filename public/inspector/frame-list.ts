import {
  type CapturedFrames,
  FrameCounts,
  type FrameFilter,
  type FrameLabel,
  FrameReader,
  Legend,
  listTitleOf,
  parseFilter,
  type ReadFrame,
  savedLines,
  type Side,
} from '../../src/inspection/index.js';
import { catalogOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { button, byId, type Child, counted, element } from './dom.js';
import { FrameView, STATUS_CLASS } from './frame-view.js';
import { PickList } from './pick-list.js';

/** How long reading frames may hold the page at a time. */
const SLICE_MS = 30;
const MAX_COUNTS_SHOWN = 200;
const ARROWS = { client: ['↑', 'From the client'], server: ['↓', 'From the server'] } as const;

function arrowOf(from: Side | undefined): Child {
  if (!from) return undefined;
  const [arrow, way] = ARROWS[from];
  return Object.assign(element('span', `way ${from}`, arrow), { title: way, role: 'img', ariaLabel: way });
}

/** A turn of the event loop. A timer would wait 4 ms, and a second in a hidden tab. */
const nextTurn = () =>
  new Promise((resume) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resume;
    port2.postMessage(undefined);
  });

/** One pass through the frames with one filter, and what it has found so far. */
class Search {
  readonly filter: FrameFilter | undefined;
  readonly listed: number[] = [];
  readonly counts = new FrameCounts();
  next = 0;
  problems = 0;
  isRunning = false;

  constructor(filter?: FrameFilter) {
    this.filter = filter;
  }
}

export interface FrameListOptions {
  /** The start of its elements' ids. */
  prefix: 'frame' | 'trace';
  /** Where the picked frame is shown. */
  detail: HTMLElement;
  /** Whether the newest frame should be picked. */
  isFollowing?: () => boolean;
  /** Hears of each label once. */
  onLabel?: (label: FrameLabel) => void;
}

/** The frames of a capture or a trace, as a list to search, count and save, beside the one that is picked. */
export class FrameList {
  readonly search: HTMLInputElement;
  readonly #options: FrameListOptions;
  readonly #problemsOnly: HTMLInputElement;
  readonly #summary: HTMLElement;
  readonly #counts: HTMLDetailsElement;
  readonly #countRows = element('div', 'counts');
  readonly #save: HTMLButtonElement;
  readonly #view = new FrameView();
  readonly #list: PickList<number>;
  #legend = new Legend();
  #name = '';
  #frames: CapturedFrames = [];
  #reader = new FrameReader([], catalogOf([]));
  /** The labels of the frames that have been read, so that a filter by name reads none again. Equal ones are shared. */
  #labels: FrameLabel[] = [];
  readonly #sharedLabels = new Map<string, FrameLabel[]>();
  #current = new Search();
  #shown: number | undefined;

  constructor(options: FrameListOptions) {
    const { prefix, detail } = (this.#options = options);
    this.search = byId(`${prefix}-search`, HTMLInputElement);
    this.#problemsOnly = byId(`${prefix}-problems`, HTMLInputElement);
    this.#summary = byId(`${prefix}-count`, HTMLElement);
    this.#counts = byId(`${prefix}-counts`, HTMLDetailsElement);
    this.#save = byId(`${prefix}-save`, HTMLButtonElement);
    const box = byId(`${prefix}-list`, HTMLElement);
    this.#list = new PickList(
      box,
      this.search,
      (index) => this.#row(index),
      (index) => this.#showFrame(index),
    );
    detail.append(this.#view.element);
    this.#counts.append(this.#countRows);
    for (const input of [this.search, this.#problemsOnly]) input.addEventListener('input', () => this.#startSearch());
    this.#counts.addEventListener('toggle', () => this.#showCounts());
    this.#save.addEventListener('click', () => this.#download());
    this.#startSearch();
  }

  /** `name` is for the file that they are saved as. */
  show(name: string, frames: CapturedFrames, reader: FrameReader): void {
    [this.#name, this.#frames, this.#reader, this.#labels, this.#shown] = [name, frames, reader, [], undefined];
    this.#sharedLabels.clear();
    this.#startSearch();
  }

  setLegend(legend: Legend): void {
    [this.#legend, this.#shown] = [legend, undefined];
    this.#startSearch();
  }

  /** Takes note that frames have been added at the end. */
  grow(): void {
    void this.#continueSearch(this.#current);
  }

  #startSearch(): void {
    const query = `${this.#problemsOnly.checked ? 'is:problem ' : ''}${this.search.value}`;
    let fault: string | undefined;
    try {
      this.#current = new Search(parseFilter(query, this.#legend));
    } catch (error) {
      [this.#current, fault] = [new Search(() => false), messageOf(error)];
    }
    this.search.ariaInvalid = String(fault !== undefined);
    byId(`${this.#options.prefix}-search-error`, HTMLElement).textContent = fault ?? '';
    const { picked } = this.#list;
    this.#listUnfiltered(this.#current);
    this.#searchSlice(this.#current);
    this.#list.show(this.#current.listed, picked);
    this.grow();
  }

  /** With no filter, every frame can be reached before it has been read. */
  #listUnfiltered({ filter, listed }: Search): void {
    while (!filter && listed.length < this.#frames.length) listed.push(listed.length);
  }

  /** It works a slice at a time, so that the page keeps answering. */
  async #continueSearch(search: Search): Promise<void> {
    if (search.isRunning) return;
    search.isRunning = true;
    for (; search === this.#current; await nextTurn()) {
      this.#listUnfiltered(search);
      this.#searchSlice(search);
      this.#list.grow(this.#options.isFollowing?.());
      this.#showProgress(search);
      if (search.next === this.#frames.length) break;
    }
    search.isRunning = false;
  }

  #searchSlice(search: Search): void {
    const { filter, listed, counts } = search;
    for (const deadline = performance.now() + SLICE_MS; search.next < this.#frames.length;) {
      const index = search.next++;
      let frame: ReadFrame | undefined;
      const read = () => (frame ??= this.#reader.read(index));
      const label = (this.#labels[index] ??= this.#share(read().label));
      if (label.status !== 'matched') search.problems++;
      if (filter?.(label, read) ?? true) {
        if (filter) listed.push(index);
        counts.add(label);
      }
      if (index % 64 === 63 && performance.now() > deadline) return;
    }
  }

  #share(label: FrameLabel): FrameLabel {
    const { title, address, status, from } = label;
    const alike = this.#sharedLabels.get(title) ?? [];
    const same = alike.find((other) => other.status === status && other.from === from && other.address === address);
    if (same) return same;
    this.#sharedLabels.set(title, [...alike, label]);
    this.#options.onLabel?.(label);
    return label;
  }

  #showProgress({ filter, listed, next, problems }: Search): void {
    const total = this.#frames.length;
    const isBusy = next < total;
    const progress = isBusy ? `checking ${Math.floor((next / total) * 100)}%` : counted(problems, 'problem');
    const shown = filter ? `${listed.length.toLocaleString('en')} of ` : '';
    this.#summary.textContent = total > 0 ? `${shown}${counted(total, 'frame')}, ${progress}` : 'No frames';
    this.#summary.ariaBusy = String(isBusy);
    this.#save.disabled = listed.length === 0 || (isBusy && filter !== undefined);
    // Rows that are replaced under the pointer could not be clicked.
    if (!isBusy && !(this.#options.isFollowing && this.#countRows.matches(':hover'))) this.#showCounts();
  }

  #showCounts(): void {
    if (!this.#counts.open) return;
    const narrow = (term: string) => () => {
      this.search.value = `${this.search.value} ${term}`.trim();
      this.search.dispatchEvent(new Event('input'));
      this.#showCounts();
    };
    const counts = this.#current.counts.list();
    const rows = counts.slice(0, MAX_COUNTS_SHOWN).map(({ name, from, frames }) => {
      const term = `packet:"${name.replaceAll('"', '')}"`;
      const count = element('span', 'mono faint number', frames.toLocaleString('en'));
      const actions = [
        button('Only', narrow(term), `Only ${name}`),
        button('Hide', narrow(`not ${term}`), `Hide ${name}`),
      ];
      return element('div', 'count', count, arrowOf(from), element('span', 'title', name), ...actions);
    });
    const more = counts.length > rows.length && element('p', 'faint', `And ${counts.length - rows.length} rarer ones.`);
    this.#countRows.replaceChildren(...rows, more || '');
  }

  #row(index: number): Child[] {
    const read = this.#reader.read(index);
    const { time, from, bytes, kind } = read.frame;
    const { status } = read.label;
    return [
      element('span', 'mono faint number', String(index + 1)),
      time !== undefined && element('span', 'mono faint', time.toFixed(3)),
      arrowOf(from),
      element('span', 'title', listTitleOf(read)),
      status !== 'matched' && element('span', `badge ${STATUS_CLASS[status]}`, status),
      kind !== 'gap' && element('span', 'mono faint', `${bytes.length.toLocaleString('en')} B`),
    ];
  }

  #showFrame(index: number | undefined): void {
    this.#view.element.hidden = index === undefined;
    if (index !== undefined && index !== this.#shown) this.#view.show(this.#reader.read(index), this.#legend);
    this.#shown = index;
  }

  #download(): void {
    const parts: Blob[] = [];
    let lines: string[] = [];
    for (const line of savedLines(this.#frames, this.#current.listed)) {
      if (lines.push(line) < 10_000) continue;
      parts.push(new Blob([lines.join('')]));
      lines = [];
    }
    const href = URL.createObjectURL(new Blob([...parts, lines.join('')], { type: 'text/plain' }));
    Object.assign(element('a'), { href, download: `${this.#name.replace(/\.\w+$/, '')}-frames.txt` }).click();
    URL.revokeObjectURL(href);
  }
}
