import type { AdminCalls } from '../../src/app/index.js';
import { type Catalog, catalogOf, inspectFrame, type Legend, printable, titleOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { byId, counted, element } from './dom.js';
import { FrameView, STATUS_CLASS } from './frame-view.js';
import { LiveTrace, type Traced } from './live-trace.js';
import { PickList } from './pick-list.js';
import { addressOfFrame } from './type-text.js';

type Started = Awaited<ReturnType<AdminCalls['startTrace']>>;

const MOST_UNKNOWN = 50;
const ARROWS = { in: ['↑', 'From the client'], out: ['↓', 'To the client'] } as const;

const decodable = ({ framing }: Traced) => (['darkrift', 'feather'] as const).find((name) => name === framing);
const textOf = ({ bytes }: Traced) => printable(new TextDecoder().decode(bytes));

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
  #labels = new WeakMap<Traced, { title: string; status: keyof typeof STATUS_CLASS }>();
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
    const listed = frames.filter((frame) => !query || this.#labelOf(frame).title.toLowerCase().includes(query));
    this.#list.update(listed, this.#follow.checked ? listed.at(-1) : undefined);
    const state = isLive ? 'Live' : ending === undefined ? 'Stopped' : messageOf(ending).replace(/\.$/, '');
    const parts = [state, counted(frames.length, 'frame'), skipped && `${skipped.toLocaleString('en')} skipped`];
    this.#status.textContent = parts.filter(Boolean).join(' · ');
    this.#status.className = isLive ? 'good' : ending === undefined ? 'faint' : 'bad';
    this.#toggle.textContent = isLive ? 'Stop' : 'Start again';
    byId('trace-title', HTMLElement).textContent = started ? headingOf(started) : this.#session;
  }

  #labelOf(frame: Traced) {
    let label = this.#labels.get(frame);
    if (label) return label;
    const framing = decodable(frame);
    const inspection = framing && inspectFrame(this.#catalog, frame.bytes, framing);
    const title = !inspection
      ? textOf(frame)
      : inspection.packet
        ? titleOf(inspection)
        : addressOfFrame(frame.bytes, inspection);
    label = { title: title.slice(0, 200), status: inspection?.status ?? 'matched' };
    this.#labels.set(frame, label);
    if (label.status === 'unknown' && !this.#unknown.has(title) && this.#unknown.size < MOST_UNKNOWN) {
      this.#unknown.add(title);
      this.#onUnknown();
    }
    return label;
  }

  #row(frame: Traced): HTMLElement[] {
    const { title, status } = this.#labelOf(frame);
    const [arrow, way] = ARROWS[frame.direction];
    return [
      element('span', 'mono faint', (frame.at / 1000).toFixed(2)),
      Object.assign(element('span', `way ${frame.direction}`, arrow), { title: way, role: 'img', ariaLabel: way }),
      element('span', 'title', title),
      ...(status !== 'matched' ? [element('span', `badge ${STATUS_CLASS[status]}`, status)] : []),
      element('span', 'mono faint', `${frame.bytes.length.toLocaleString('en')} B`),
    ];
  }

  #show(frame: Traced | undefined): void {
    if (frame && frame === this.#shown) return;
    this.#shown = frame;
    const framing = frame && decodable(frame);
    this.#view.element.hidden = !framing;
    this.#text.hidden = Boolean(framing);
    if (framing) this.#view.show(this.#catalog, frame.bytes, { framing, legend: this.#legend });
    else this.#text.textContent = frame ? textOf(frame) : 'Frames appear here as the session sends and receives them.';
  }
}

const headingOf = ({ identity, address, channel }: Started) => `${identity ?? address} in ${channel}`;
