import { bytesOfFile, Legend, parseTable } from '../../src/inspection/index.js';
import { type Catalog, parseCatalog } from '../../src/packets/index.js';
import { decodeText, type TextFile } from '../../src/text-files/index.js';
import { messageOf } from '../../src/wire/index.js';
import { savedToken } from '../admin-api.js';
import { CatalogPage } from './catalog-page.js';
import { byId, counted, element } from './dom.js';
import { FramesPage } from './frames-page.js';
import { fetchGameCatalog } from './game-catalog.js';
import { TracePage } from './trace-page.js';

declare global {
  /** What `realmgate packets site` builds into a static copy of this page. */
  var realmgateSite:
    { catalog: string; tables: { name: string; file: string; text: string }[]; functions?: object } | undefined;
}

const RUNNING_GAME = 'Running game';
const MAX_FILE_BYTES = 256 * 2 ** 20;

const loaded = new Map<string, string | undefined>([['catalog', 'No catalog yet']]);
const legend = new Legend();
const frames = new FramesPage(legend, (name) => note('capture', name));
const packets = new CatalogPage();
// The server learns of a packet when it first sends one, which may be after this page asked for the catalog.
const trace = new TracePage(legend, () => {
  const token = savedToken();
  if (token && loaded.get('catalog')?.startsWith(RUNNING_GAME)) void attempt([() => useGameCatalog(token)]);
});
const pages = { frames, catalog: packets, trace };
const signIn = byId('sign-in', HTMLFormElement);
const picker = byId('files', HTMLInputElement);

/** Keeps the strip that lists what is loaded. */
function note(key: string, text: string | undefined): void {
  loaded.set(key, text);
  const badges = [...loaded.values()].filter(Boolean).map((each) => element('span', 'badge', each));
  byId('loaded', HTMLElement).replaceChildren(...badges);
}

function useCatalog(source: string, catalog: Catalog): void {
  for (const page of Object.values(pages)) page.setCatalog(catalog);
  const { packets, calls, entities } = catalog;
  const counts = [
    counted(packets.length, 'packet'),
    calls && counted(calls.length, 'call'),
    entities && counted(entities.length, 'entity type'),
  ];
  note('catalog', `${source}: ${new Intl.ListFormat('en-GB').format(counts.flatMap((count) => count ?? []))}`);
}

function useTable(name: string, file: string, text: string): void {
  const table = parseTable(file, text);
  legend.addTable(name, table);
  note(`table ${name}`, `${name}: ${counted(table.size, 'row')}`);
}

async function useFunctions(file: File): Promise<void> {
  const url = URL.createObjectURL(new Blob([file], { type: 'text/javascript' }));
  const module: unknown = await import(url)
    .catch((cause: unknown) => {
      const hint =
        'It cannot import other files, and a server may forbid it: "realmgate packets site" has neither limit.';
      throw new Error(`Cannot run ${file.name} (${messageOf(cause)}). ${hint}`, { cause });
    })
    .finally(() => URL.revokeObjectURL(url));
  if (typeof module === 'object' && module) legend.addFunctions(module);
  note(`functions ${file.name}`, file.name);
}

async function openFile(file: File): Promise<void> {
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new Error('It is over 256 MiB.');
  if (/functions\.m?js$/i.test(name)) return useFunctions(file);
  if (/\.(?:[cm]?[jt]s|cs)$/i.test(name)) {
    throw new Error(
      'Make a catalog of sources with "realmgate packets catalog". Display functions go in functions.js.',
    );
  }
  if (!/\.(?:json|csv|tsv)$/i.test(name)) {
    frames.setBytes(bytesOfFile(new Uint8Array(await file.arrayBuffer())), name);
    location.hash = 'frames';
    return;
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const read = (how: Partial<TextFile>) => decodeText(bytes, { file: name, ...how });
  // A catalog is written as UTF-8, and is often opened together with tables that are not.
  if (/\.json$/i.test(name) && /"packets"\s*:\s*\[/.test(read({ isLenient: true }))) {
    return useCatalog(name, parseCatalog(read({})));
  }
  const advice = 'Choose its encoding beside "Open files…", and open it again.';
  useTable(name, name, read({ encoding: byId('encoding', HTMLSelectElement).value || undefined, advice }));
}

/** Runs each job, and shows why any failed. */
async function attempt(jobs: (() => Promise<void> | void)[]): Promise<void> {
  const errors: string[] = [];
  for (const job of jobs) {
    try {
      await job();
    } catch (error) {
      errors.push(messageOf(error));
    }
  }
  byId('error', HTMLElement).textContent = errors.join('\n');
  frames.showFrame();
}

function openFiles(files: Iterable<File>): void {
  const open = (file: File) => () =>
    openFile(file).catch((cause: unknown) => {
      const message = messageOf(cause);
      throw new Error(message.includes(file.name) ? message : `${file.name}: ${message}`, { cause });
    });
  void attempt(Array.from(files, open));
}

async function useGameCatalog(token: string): Promise<void> {
  useCatalog(RUNNING_GAME, await fetchGameCatalog(token));
  signIn.reset();
  signIn.hidden = true;
  showPage();
}

const shownPage = () =>
  (['catalog', 'trace'] as const).find((name) => location.hash.startsWith(`#${name}`)) ?? 'frames';

function showPage(): void {
  for (const name of Object.keys(pages)) {
    byId(`${name}-page`, HTMLElement).hidden = name !== shownPage();
    byId(`${name}-link`, HTMLElement).ariaCurrent = name === shownPage() ? 'page' : null;
  }
  const session = new URLSearchParams(location.hash.slice(1)).get('trace');
  if (!session) return;
  Object.assign(byId('trace-link', HTMLAnchorElement), { hidden: false, hash: location.hash });
  if (signIn.hidden) trace.watch(session);
}

addEventListener('hashchange', showPage);
addEventListener('dragover', (event) => {
  if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
});
addEventListener('drop', (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  openFiles(event.dataTransfer.files);
});
addEventListener('keydown', (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  if (event.key !== '/' || isTyping) return;
  event.preventDefault();
  pages[shownPage()].search.select();
});
byId('open', HTMLElement).addEventListener('click', () => picker.click());
picker.addEventListener('change', () => {
  openFiles(picker.files ?? []);
  // Otherwise the same file, edited, could not be opened again.
  picker.value = '';
});
signIn.addEventListener('submit', (event) => {
  event.preventDefault();
  void attempt([() => useGameCatalog(byId('token', HTMLInputElement).value.trim())]);
});

showPage();
const site = globalThis.realmgateSite;
if (site) {
  signIn.hidden = true;
  legend.addFunctions(site.functions ?? {});
  void attempt([
    () => useCatalog('Catalog', parseCatalog(site.catalog)),
    ...site.tables.map(
      ({ name, file, text }) =>
        () =>
          useTable(name, file, text),
    ),
  ]);
} else {
  const token = savedToken();
  if (token) void attempt([() => useGameCatalog(token)]);
}
