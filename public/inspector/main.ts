import { parseTable } from '../../src/inspection/index.js';
import { parseCatalog } from '../../src/packets/index.js';
import { messageOf } from '../../src/wire/index.js';
import { savedToken } from '../admin-api.js';
import { CatalogPage } from './catalog-page.js';
import { button, byId, counted, element } from './dom.js';
import { FramesPage } from './frames-page.js';
import { fetchGameCatalog } from './game-catalog.js';
import { forget, keep, keptValues } from './kept.js';
import { copyOf, isCapture, readCapture, readReference, type UserFile } from './read-file.js';
import { References } from './references.js';
import { TracePage } from './trace-page.js';

declare global {
  /** What `realmgate packets site` builds into a static copy of this page. */
  var realmgateSite:
    { catalog: string; tables: { name: string; file: string; text: string }[]; functions?: object } | undefined;
}

type Job = () => Promise<void> | void;

const references = new References();
/** The sizes of the captures that are open, by name. */
const captures = new Map<string, number>();
const frames = new FramesPage((file) => openFiles([file]));
const packets = new CatalogPage();
// The server learns of a packet when it first sends one, which may be after this page asked for the catalog.
const trace = new TracePage(() => {
  const token = savedToken();
  if (token) useGameCatalog(token).then(showLoaded, () => undefined);
});
const pages = { frames, catalog: packets, trace };
const signIn = byId('sign-in', HTMLFormElement);
const picker = byId('files', HTMLInputElement);
let inUse: Pick<References, 'catalog' | 'decipher'> = { catalog: references.catalog, decipher: undefined };
let gameCatalogText = '';
let jobsDone = Promise.resolve();

/** Hands the pages what has changed, and lists all that is loaded. */
function showLoaded(): void {
  const { catalog, decipher } = references;
  const legend = references.makeLegend();
  for (const { list } of [frames, trace]) list.setLegend(legend);
  if (catalog !== inUse.catalog) for (const page of [packets, trace]) page.setCatalog(catalog);
  if (catalog !== inUse.catalog || decipher !== inUse.decipher) frames.setCatalog(catalog, decipher);
  inUse = { catalog, decipher };

  const opened = Array.from(captures, ([name, size]) => ({
    name,
    text: `${name}: ${counted(size, 'byte')}`,
    isBuiltIn: false,
  }));
  const badges = [...references.describe(), ...opened].map(({ name, text, isBuiltIn }) =>
    element('span', 'badge', text, !isBuiltIn && button('', () => closeFile(name), `Remove ${name}`)),
  );
  byId('loaded', HTMLElement).replaceChildren(
    references.hasCatalog ? '' : element('span', 'badge', 'No catalog yet'),
    ...badges,
  );
}

/** Runs each job, and shows why any failed. */
async function runJobs(jobs: Job[]): Promise<void> {
  const errors: string[] = [];
  for (const job of jobs) {
    try {
      await job();
    } catch (error) {
      errors.push(messageOf(error));
    }
  }
  byId('error', HTMLElement).textContent = errors.join('\n');
  showLoaded();
}

/** Jobs wait for those before them, so that a slow file cannot undo a later one. */
function attempt(jobs: Job[]): void {
  jobsDone = jobsDone.then(() => runJobs(jobs));
}

const naming = (name: string, job: () => Promise<void>) => () =>
  job().catch((cause: unknown) => {
    const message = messageOf(cause);
    throw new Error(message.includes(name) ? message : `${name}: ${message}`, { cause });
  });

async function openFile(file: UserFile): Promise<void> {
  const { name, content } = file;
  if (isCapture(name)) {
    const capture = await readCapture(file);
    captures.set(name, content.size);
    showLoaded();
    frames.addCapture(name, content, capture);
    location.hash = 'frames';
  } else references.add(name, await readReference(file));
  await keep(`file ${name}`, { ...file, opened: Date.now() });
}

function openFiles(files: Iterable<File>): void {
  const encoding = byId('encoding', HTMLSelectElement).value || undefined;
  // Captures come last, so that they are cut once, with all that came with them.
  const inOrder = [...files].sort((a, b) => Number(isCapture(a.name)) - Number(isCapture(b.name)));
  attempt(
    inOrder.map((file) =>
      naming(file.name, async () => openFile({ name: file.name, content: await copyOf(file), encoding })),
    ),
  );
}

function closeFile(name: string): void {
  attempt([
    async () => {
      references.remove(name);
      if (captures.delete(name)) frames.removeCapture(name);
      await forget([`file ${name}`]);
    },
  ]);
}

/** Opens again what was open before. A capture is read only when it is shown. */
function restoreJobs(files: (UserFile & { opened: number })[]): Job[] {
  const restore = async ({ name, ...file }: UserFile) => {
    if (!isCapture(name)) return references.add(name, await readReference({ name, ...file }));
    captures.set(name, file.content.size);
    frames.addCapture(name, file.content);
  };
  const jobs = files.sort((a, b) => a.opened - b.opened).map((file) => naming(file.name, () => restore(file)));
  return [...jobs, showLoaded, () => frames.restore()];
}

async function useGameCatalog(token: string): Promise<void> {
  const catalog = await fetchGameCatalog(token);
  const text = JSON.stringify(catalog);
  if (text !== gameCatalogText) references.add('Running game', { kind: 'catalog', catalog }, true);
  gameCatalogText = text;
  signIn.reset();
  signIn.hidden = true;
  showPage();
}

function builtInJobs(): Job[] {
  const site = globalThis.realmgateSite;
  const token = savedToken();
  if (!site) return token ? [() => useGameCatalog(token)] : [];
  signIn.hidden = true;
  if (site.functions) references.add('Functions', { kind: 'functions', module: site.functions }, true);
  return [
    () => references.add('Catalog', { kind: 'catalog', catalog: parseCatalog(site.catalog) }, true),
    ...site.tables.map(
      ({ name, file, text }) =>
        () =>
          references.add(name, { kind: 'table', table: parseTable(file, text) }, true),
    ),
  ];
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
  if (savedToken()) trace.watch(session);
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
  attempt([() => useGameCatalog(byId('token', HTMLInputElement).value.trim())]);
});

showPage();
const builtIn = builtInJobs();
jobsDone = keptValues<UserFile & { opened: number }>('file ').then((files) =>
  runJobs([...builtIn, ...restoreJobs(files)]),
);
