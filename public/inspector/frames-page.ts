import {
  Capture,
  CAPTURE_FRAMINGS,
  type CaptureFile,
  captureOfFile,
  captureOfText,
  type Conversation,
  type Decipher,
  describeTcp,
  FrameReader,
} from '../../src/inspection/index.js';
import { type Catalog, catalogOf } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { byId } from './dom.js';
import { FrameList } from './frame-list.js';

/** A text area takes seconds to lay out megabytes, so a longer paste is treated like a file. */
const MAX_PASTE = 200_000;
const STATE_KEY = 'realmgate.inspector';
const HEX_BOX = '';
const NOTHING: CaptureFile = { conversations: [] };

/** The connection with the most bytes, and one that is not the web's if there is any. */
function likeliestOf(conversations: Conversation[]): number {
  const rate = ({ tcp }: Conversation) => (tcp?.bytes ?? 0) * (/:(?:80|443)$/.test(tcp?.server ?? '') ? 1e-12 : 1);
  const rates = conversations.map(rate);
  return rates.indexOf(rates.reduce((most, one) => Math.max(most, one), 0));
}

/** The captures, of which one is on show: the hex box's, or a file's. Showing one never discards another. */
export class FramesPage {
  readonly list = new FrameList({ prefix: 'frame', detail: byId('frame', HTMLElement) });
  readonly search = this.list.search;
  readonly #hex = byId('hex', HTMLTextAreaElement);
  readonly #hexError = byId('hex-error', HTMLElement);
  readonly #error = byId('capture-error', HTMLElement);
  readonly #source = byId('source', HTMLSelectElement);
  readonly #connection = byId('connection', HTMLSelectElement);
  readonly #framing = byId('framing', HTMLSelectElement);
  readonly #sides = byId('sides', HTMLSelectElement);
  readonly #captures = new Map<string, Blob>();
  #catalog = catalogOf([]);
  #decipher: Decipher | undefined;
  #shown = { name: HEX_BOX, file: NOTHING };

  constructor(openAsFile: (file: File) => void) {
    this.#hex.addEventListener('input', () => {
      this.#showHex(this.#shown.name === HEX_BOX);
      this.#keepState();
    });
    this.#hex.addEventListener('paste', (event) => {
      const text = event.clipboardData?.getData('text') ?? '';
      if (text.length <= MAX_PASTE) return;
      event.preventDefault();
      openAsFile(new File([text], `Pasted at ${new Date().toLocaleTimeString('en-GB')}`));
    });
    this.#source.addEventListener(
      'change',
      () => void this.#showSource(this.#source.value).then(() => this.#keepState()),
    );
    for (const select of [this.#connection, this.#framing, this.#sides]) {
      select.addEventListener('change', () => {
        this.#cut();
        this.#keepState();
      });
    }
    this.search.addEventListener('input', () => this.#keepState());
  }

  setCatalog(catalog: Catalog, decipher: Decipher | undefined): void {
    [this.#catalog, this.#decipher] = [catalog, decipher];
    this.#cut();
  }

  /** Lists a file that has been opened, and shows it if it is given as `read`. */
  addCapture(name: string, content: Blob, read?: CaptureFile): void {
    this.#captures.set(name, content);
    this.#listSources();
    if (!read) return;
    this.#show(name, read);
    this.#keepState();
  }

  removeCapture(name: string): void {
    this.#captures.delete(name);
    this.#listSources();
    if (name !== this.#shown.name) return;
    this.#show(HEX_BOX, NOTHING);
    this.#showHex(true);
  }

  /** Goes back to what this tab showed before a reload. */
  async restore(): Promise<void> {
    const state = new URLSearchParams(sessionStorage.getItem(STATE_KEY) ?? '');
    if (this.#shown.file !== NOTHING) return;
    this.#hex.value ||= state.get(this.#hex.id) ?? '';
    for (const control of [this.#framing, this.search]) control.value = state.get(control.id) ?? control.value;
    const name = state.get(this.#source.id) ?? [...this.#captures.keys()].at(-1) ?? HEX_BOX;
    await this.#showSource(name, state);
  }

  #keepState(): void {
    const controls = [this.#hex, this.#source, this.#connection, this.#framing, this.#sides, this.search];
    sessionStorage.setItem(STATE_KEY, String(new URLSearchParams(controls.map(({ id, value }) => [id, value]))));
  }

  #listSources(): void {
    const files = Array.from(this.#captures.keys(), (name) => new Option(name, name));
    this.#source.replaceChildren(new Option('The hex above', HEX_BOX), ...files);
    this.#source.value = this.#shown.name;
    this.#source.hidden = files.length === 0;
  }

  async #showSource(name: string, state?: URLSearchParams): Promise<void> {
    const content = this.#captures.get(name);
    if (!content) {
      this.#show(HEX_BOX, NOTHING);
      return this.#showHex(true, state);
    }
    try {
      this.#show(name, captureOfFile(new Uint8Array(await content.arrayBuffer())), state);
    } catch (error) {
      this.#source.value = this.#shown.name;
      this.#error.textContent = `${name}: ${messageOf(error)}`;
    }
  }

  /** Hex that cannot be read changes nothing. Nor does an empty box, if a file is on show. */
  #showHex(evenIfEmpty: boolean, state?: URLSearchParams): void {
    try {
      const file = captureOfText(this.#hex.value);
      this.#hexError.textContent = '';
      if (evenIfEmpty || file.conversations.length > 0) this.#show(HEX_BOX, file, state);
    } catch (error) {
      this.#hexError.textContent = messageOf(error);
    }
  }

  #show(name: string, file: CaptureFile, state?: URLSearchParams): void {
    const { conversations } = file;
    const sides = state?.get(this.#sides.id) ?? (name === this.#shown.name ? this.#sides.value : '');
    this.#shown = { name, file };
    this.#source.value = name;
    this.#connection.replaceChildren();
    conversations.forEach(
      ({ tcp }, index) => tcp && this.#connection.add(new Option(`${index + 1}: ${describeTcp(tcp)}`, String(index))),
    );
    this.#connection.value = state?.get(this.#connection.id) ?? '';
    if (this.#connection.selectedIndex < 0) this.#connection.selectedIndex = likeliestOf(conversations);
    this.#connection.hidden = this.#connection.length === 0;
    const choices: Record<string, string> = conversations[0]?.hasSides
      ? { '': 'Sides as captured', swap: 'Sides swapped' }
      : { '': 'From either side', client: 'From the client', server: 'From the server' };
    this.#sides.replaceChildren(
      ...Object.entries(choices).map(([value, text]) => new Option(text, value, false, value === sides)),
    );
    this.#cut();
  }

  #cut(): void {
    const { name, file } = this.#shown;
    const conversation = file.conversations[Number(this.#connection.value)];
    const options = {
      framing: CAPTURE_FRAMINGS.find((framing) => framing === this.#framing.value),
      from: (['client', 'server'] as const).find((side) => side === this.#sides.value),
      swap: this.#sides.value === 'swap',
    };
    const cutWith = (decipher?: Decipher) =>
      conversation ? new Capture(conversation, this.#catalog, { ...options, decipher }) : [];
    let frames;
    try {
      frames = cutWith(this.#decipher);
      this.#error.textContent = file.problem ?? '';
    } catch (error) {
      frames = cutWith();
      this.#error.textContent = `${messageOf(error)} The bytes are shown as they were captured.`;
    }
    byId('welcome', HTMLElement).hidden = frames.length > 0;
    this.list.show(name || 'pasted', frames, new FrameReader(frames, this.#catalog));
  }
}
