// The ESLint rule that keeps the arrows between the folders of src/ one-way. docs/architecture.md draws them.
import { isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';

const PORTABLE = {
  wire: [],
  packets: [],
  sheets: [],
  'text-files': [],
  inspection: ['packets', 'sheets'],
  csharp: ['packets'],
  rules: [],
  'packets-entry.ts': ['packets', 'inspection', 'csharp'],
};
const LIBRARIES = {
  annotations: ['packets'],
  client: ['packets'],
  package: [],
  plugins: ['package'],
  net: ['plugins'],
};
const BUILT_INS = {
  store: [],
  http: [],
  directory: ['store'],
  stats: ['directory'],
  admission: ['store', 'directory', 'stats'],
  game: ['packets', 'directory', 'stats', 'admission'],
  'game-data': ['sheets'],
  entities: ['packets', 'game'],
  players: ['packets', 'rules', 'store', 'http', 'directory', 'admission', 'game', 'stats', 'cluster'],
  external: ['directory', 'admission'],
  cluster: ['packets', 'store', 'http', 'directory', 'admission'],
  rankings: ['store', 'cluster', 'players'],
  rooms: ['directory', 'stats', 'admission', 'game', 'cluster'],
  presence: ['packets', 'directory', 'stats', 'admission', 'game', 'cluster', 'players'],
  parties: ['packets', 'store', 'directory', 'stats', 'cluster', 'rooms', 'presence', 'players'],
  matchmaker: ['rules', 'store', 'directory', 'stats', 'admission', 'game', 'cluster', 'rooms', 'presence', 'parties'],
  gateway: ['package', 'rooms', 'matchmaker', 'http', 'directory', 'stats', 'admission'],
  admin: ['package', 'store', 'http', 'directory', 'stats'],
};
const everything = Object.keys({ ...PORTABLE, ...LIBRARIES, ...BUILT_INS });
const ALLOWED = {
  ...PORTABLE,
  ...LIBRARIES,
  ...Object.fromEntries(Object.entries(BUILT_INS).map(([folder, imports]) => [folder, ['plugins', 'net', ...imports]])),
  // It imports client/ only to hand it to plugins.
  app: everything,
  testing: [...everything, 'app'],
  cli: [...everything, 'app', 'testing'],
  'index.ts': [...everything, 'app'],
};

const FOR_ALL = ['wire', 'text-files'];

const src = resolve(import.meta.dirname, '../src');
const partsOf = (path) => relative(src, path).split(sep);

function fault(file, specifier) {
  const [from] = partsOf(file);
  if (isBuiltin(specifier) && from in PORTABLE) return `${from}/ runs in a browser, so it cannot import ${specifier}.`;
  if (!specifier.startsWith('.')) return;
  const [to, ...rest] = partsOf(resolve(dirname(file), specifier.replace(/\.js$/, '.ts')));
  if (to === from || to === '..') return;
  if (!FOR_ALL.includes(to) && !ALLOWED[from]?.includes(to)) return `${from}/ may not import ${to}/.`;
  // The package's entry is the plugins' API and more.
  if (from === 'index.ts' && rest.join('/') === 'plugin-api.ts') return;
  if (rest.length > 0 && rest.join('/') !== 'index.ts') return `Import ${to}/ through its index.`;
}

export default {
  create(context) {
    const check = ({ source }) => {
      const message = typeof source?.value === 'string' && fault(context.filename, source.value);
      if (message) context.report({ node: source, message });
    };
    return { 'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': check };
  },
};
