import { type CapturedFrame, type FrameLabel, FrameReader } from '../../src/inspection/index.js';
import { type Catalog, catalogOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { byId } from './dom.js';
import { FrameList } from './frame-list.js';
import { LiveTrace } from './live-trace.js';
import { keepForReload, takeReloaded } from './reloaded-trace.js';

const MOST_UNKNOWN = 50;
const STATES = {
  live: ['Live', 'good'],
  reconnecting: ['Reconnecting', 'warn'],
  stopped: ['Stopped', 'faint'],
} as const;

/** One session's frames as they pass. */
export class TracePage {
  readonly #follow = byId('trace-follow', HTMLInputElement);
  readonly #toggle = byId('trace-toggle', HTMLButtonElement);
  readonly #status = byId('trace-status', HTMLElement);
  readonly list = new FrameList({
    prefix: 'trace',
    detail: byId('traced', HTMLElement),
    isFollowing: () => this.#follow.checked,
    onLabel: (label) => this.#noteLabel(label),
  });
  readonly search = this.list.search;
  readonly #onUnknown: () => void;
  readonly #unknown = new Set<string>();
  #catalog = catalogOf([]);
  #trace?: LiveTrace;
  #reloaded = takeReloaded();
  #listed?: CapturedFrame[];

  /** `onUnknown` hears of the first frame of each kind that the catalog lacks. */
  constructor(onUnknown: () => void) {
    this.#onUnknown = onUnknown;
    addEventListener('pagehide', () => this.#trace && keepForReload(this.#trace));
    // A page that comes back from the browser's cache still has its frames.
    addEventListener('pageshow', () => void takeReloaded());
    this.#follow.addEventListener('input', () => this.#refresh());
    this.#toggle.addEventListener('click', () =>
      this.#trace?.state === 'stopped' ? this.#trace.start() : this.#trace?.stop(),
    );
    byId('trace-clear', HTMLElement).addEventListener('click', () => {
      if (confirm('Remove all the frames of this trace?')) this.#trace?.clear();
    });
    // Whoever picks a frame wants to read it, so the list stops running away.
    const hold = () => (this.#follow.checked = false);
    for (const type of ['pointerdown', 'wheel'])
      byId('trace-list', HTMLElement).addEventListener(type, hold, { passive: true });
    for (const box of [byId('trace-list', HTMLElement), this.search])
      box.addEventListener('keydown', ({ key }) => /^(ArrowUp|ArrowDown|Page|Home)/.test(key) && hold());
  }

  setCatalog(catalog: Catalog): void {
    [this.#catalog, this.#listed] = [catalog, undefined];
    this.#refresh();
  }

  /** Starts to trace a session, unless it is the one on show. */
  watch(session: string): void {
    if (session === this.#trace?.session) return;
    this.#trace?.stop();
    this.#follow.checked = true;
    this.#toggle.hidden = false;
    this.#trace = new LiveTrace(
      session,
      () => this.#refresh(),
      () => this.#follow.checked,
      this.#reloaded,
    );
    this.#reloaded = undefined;
    this.#trace.start();
  }

  #noteLabel({ status, title }: FrameLabel): void {
    if (status !== 'unknown' || this.#unknown.has(title) || this.#unknown.size >= MOST_UNKNOWN) return;
    this.#unknown.add(title);
    this.#onUnknown();
  }

  #refresh(): void {
    if (!this.#trace) return;
    const { frames, skipped, state, ending, title } = this.#trace;
    if (frames === this.#listed) this.list.grow();
    else this.list.show('trace', (this.#listed = frames), new FrameReader(frames, this.#catalog, 'trace'));
    const [text, look] = ending === undefined ? STATES[state] : [messageOf(ending).replace(/\.$/, ''), 'bad'];
    this.#status.textContent = text + (skipped > 0 ? ` · ${skipped.toLocaleString('en')} skipped` : '');
    this.#status.className = look;
    this.#toggle.textContent = state === 'stopped' ? 'Start again' : 'Stop';
    byId('trace-title', HTMLElement).textContent = title;
    byId('trace-welcome', HTMLElement).hidden = frames.length > 0;
  }
}
