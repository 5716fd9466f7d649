import { inspectFrame, type Inspection, type Legend, printable } from '../../src/inspection/index.js';
import { type Catalog, catalogOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { byId, type Child, counted, element } from './dom.js';
import { type Label, labelCells, labelOf } from './frame-label.js';
import { FrameView } from './frame-view.js';
import { LiveTrace, type Traced } from './live-trace.js';
import { PickList } from './pick-list.js';

const MOST_UNKNOWN = 50;
const ARROWS = { in: ['↑', 'From the client'], out: ['↓', 'To the client'] } as const;

const textOf = ({ bytes }: Traced) => printable(new TextDecoder().decode(bytes));

function labelOfText(frame: Traced): Label {
  const title = textOf(frame).slice(0, 200);
  return { title, status: 'matched', words: title.toLowerCase() };
}

/** One session's frames as they pass, as a list beside the one that is picked. */
export class TracePage {
  readonly search = byId('trace-search', HTMLInputElement);
  readonly #follow = byId('trace-follow', HTMLInputElement);
  readonly #toggle = byId('trace-toggle', HTMLButtonElement);
  readonly #status = byId('trace-status', HTMLElement);
  readonly #text = byId('trace-text', HTMLElement);
  readonly #view = new FrameView();
  readonly #legend: Legend;
  readonly #onUnknown: () => void;
  readonly #unknown = new Set<string>();
  readonly #list = new PickList<Traced>(
    byId('trace-list', HTMLElement),
    this.search,
    (frame) => this.#row(frame),
    (frame) => this.#show(frame),
  );
  #catalog = catalogOf([]);
  /** Each frame's name, worked out once for a catalog. */
  #labels = new WeakMap<Traced, Label>();
  #shown?: Traced;
  #session = '';
  #trace?: LiveTrace;

  /** `onUnknown` hears of the first frame of each kind that the catalog lacks. */
  constructor(legend: Legend, onUnknown: () => void) {
    this.#onUnknown = onUnknown;
    this.#legend = legend;
    byId('traced', HTMLElement).append(this.#view.element);
    for (const filter of [this.search, this.#follow]) filter.addEventListener('input', () => this.#refresh());
    this.#toggle.addEventListener('click', () =>
      this.#trace?.isLive ? this.#trace.stop() : this.#start(this.#session),
    );
    // Whoever picks a frame wants to read it, so the list stops running away.
    const hold = () => (this.#follow.checked = false);
    for (const type of ['pointerdown', 'wheel'])
      byId('trace-list', HTMLElement).addEventListener(type, hold, { passive: true });
    for (const box of [byId('trace-list', HTMLElement), this.search])
      box.addEventListener('keydown', ({ key }) => /^(ArrowUp|ArrowDown|Page|Home)/.test(key) && hold());
  }

  setCatalog(catalog: Catalog): void {
    [this.#catalog, this.#labels, this.#shown] = [catalog, new WeakMap(), undefined];
    this.#refresh();
  }

  /** Starts to trace a session, unless it is the one on show. */
  watch(session: string): void {
    if (session !== this.#session) this.#start(session);
  }

  #start(session: string): void {
    this.#trace?.stop();
    this.#session = session;
    this.#trace = new LiveTrace(session, () => this.#refresh());
    this.#follow.checked = true;
    this.#toggle.hidden = false;
    this.#refresh();
  }

  #refresh(): void {
    if (!this.#trace) return;
    const { frames, skipped, isLive, ending, started } = this.#trace;
    const query = this.search.value.trim().toLowerCase();
    const listed = frames.filter((frame) => !query || this.#labelOf(frame).words.includes(query));
    this.#list.update(listed, this.#follow.checked ? listed.at(-1) : undefined);
    const state = isLive ? 'Live' : ending === undefined ? 'Stopped' : messageOf(ending).replace(/\.$/, '');
    const parts = [state, counted(frames.length, 'frame'), skipped && `${skipped.toLocaleString('en')} skipped`];
    this.#status.textContent = parts.filter(Boolean).join(' · ');
    this.#status.className = isLive ? 'good' : ending === undefined ? 'faint' : 'bad';
    this.#toggle.textContent = isLive ? 'Stop' : 'Start again';
    byId('trace-title', HTMLElement).textContent = started
      ? `${started.identity ?? started.address} in ${started.channel}`
      : this.#session;
  }

  /** Nothing for a framing that has no packets, such as lines. */
  #inspect({ bytes, framing, direction, linked }: Traced): Inspection | undefined {
    if (linked) return this.#trace?.entities.inspect(linked);
    if (framing !== 'darkrift' && framing !== 'feather') return undefined;
    return inspectFrame(this.#catalog, bytes, framing, direction === 'in' ? 'client' : 'server');
  }

  #labelOf(frame: Traced): Label {
    let label = this.#labels.get(frame);
    if (label) return label;
    const inspection = this.#inspect(frame);
    label = inspection ? labelOf(frame.bytes, inspection) : labelOfText(frame);
    this.#labels.set(frame, label);
    if (label.status === 'unknown' && !this.#unknown.has(label.title) && this.#unknown.size < MOST_UNKNOWN) {
      this.#unknown.add(label.title);
      this.#onUnknown();
    }
    return label;
  }

  #row(frame: Traced): Child[] {
    const [arrow, way] = ARROWS[frame.direction];
    return [
      element('span', 'mono faint', (frame.at / 1000).toFixed(2)),
      Object.assign(element('span', `way ${frame.direction}`, arrow), { title: way, role: 'img', ariaLabel: way }),
      ...labelCells(this.#labelOf(frame), frame.bytes),
    ];
  }

  #show(frame: Traced | undefined): void {
    if (frame && frame === this.#shown) return;
    this.#shown = frame;
    const inspection = frame && this.#inspect(frame);
    this.#view.element.hidden = !inspection;
    this.#text.hidden = Boolean(inspection);
    if (inspection) this.#view.show(frame.bytes, inspection, this.#legend);
    else this.#text.textContent = frame ? textOf(frame) : 'Frames appear here as the session sends and receives them.';
  }
}
