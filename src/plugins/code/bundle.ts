import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Message, Plugin } from 'esbuild';
import { messageOf, RealmgateError } from '../../wire/index.js';

/** The modules that stand for package names. One given as a function is loaded only if the code imports it. */
export type Provided = Record<string, object>;

export interface Bundle {
  /** CommonJS. */
  code: string;
  map: string;
  /** The provided modules that it requires. */
  modules: Map<string, object>;
}

const SCRIPT = /\.[cm]?[jt]s$/;
const PACKAGE = /^[^./]/;
const INSTALLED = /[\\/]node_modules[\\/]/;
const SHIM = 'package';

const isLoader = (given: object): given is () => Promise<object> => typeof given === 'function';

/** Leaves installed packages to Node, which loads each once, and finds them as their importer's `import` would. */
const packages = (provided: Provided, modules: Bundle['modules']): Plugin => ({
  name: 'packages',
  setup(build) {
    build.onResolve({ filter: PACKAGE }, async ({ path, kind, resolveDir, namespace, pluginData }) => {
      if (pluginData === SHIM || kind === 'entry-point') return undefined;
      if (namespace === SHIM || isBuiltin(path)) return { path, external: true };
      const given = Object.hasOwn(provided, path) ? provided[path] : undefined;
      if (given) modules.set(path, isLoader(given) ? await given() : given);
      const found = given ? { path } : await build.resolve(path, { kind, resolveDir, pluginData: SHIM });
      if (!given && !INSTALLED.test(found.path)) return undefined;
      return kind === 'require-call' ? { path: found.path, external: true } : { path: found.path, namespace: SHIM };
    });
    build.onResolve({ filter: /./, namespace: SHIM }, ({ path }) => ({ path, external: true }));
    // Imported directly, esbuild would take an ES module for CommonJS, and give the whole of it as its default export.
    // A provided module's names are listed, so that importing one that it lacks is an error with a line.
    build.onLoad({ filter: /./, namespace: SHIM }, ({ path }) => {
      const known = modules.get(path);
      const lists = known ? [`{ ${Object.keys(known).join(', ')} }`] : ['*', '{ default }'];
      return { contents: lists.map((list) => `export ${list} from ${JSON.stringify(path)};`).join('') };
    });
  },
});

/** Notes each file that is read, and gives it an `import.meta` of its own. */
const sources = (files: Set<string>): Plugin => ({
  name: 'sources',
  setup(build) {
    build.onLoad({ filter: /./, namespace: 'file' }, async ({ path }) => {
      files.add(path);
      const text = SCRIPT.test(path) ? await readFile(path, 'utf8') : '';
      if (!/import\.meta|__dirname|__filename/.test(text)) return undefined;
      const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
      const contents = `const __meta = ${JSON.stringify(meta)};${text.replace(/^\uFEFF?#!/, '//')}`;
      return { contents, loader: path.endsWith('ts') ? 'ts' : 'js' };
    });
  },
});

function describe({ location, text }: Message, folder: string): string {
  const advice = text.startsWith('Top-level await') ? 'A plugin has no top-level await. Wait in `init` instead.' : text;
  return location ? `${resolve(folder, location.file)}:${location.line}:${location.column + 1}: ${advice}` : advice;
}

const hasMessages = (error: unknown): error is { errors: Message[] } => error instanceof Error && 'errors' in error;

/** One script from a file and its own imports. `files` gets their paths, also when they do not compile. */
export async function bundle(path: string, provided: Provided, files: Set<string>): Promise<Bundle> {
  const { build } = await import('esbuild');
  const folder = dirname(path);
  const modules: Bundle['modules'] = new Map();
  try {
    const { outputFiles } = await build({
      entryPoints: [path],
      absWorkingDir: folder,
      outfile: 'bundle.cjs',
      bundle: true,
      write: false,
      sourcemap: 'external',
      sourcesContent: false,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      logLevel: 'silent',
      banner: { js: '"use strict";' },
      define: { 'import.meta': '__meta', __dirname: '__meta.dirname', __filename: '__meta.filename' },
      plugins: [packages(provided, modules), sources(files)],
    });
    const textOf = (ending: string) => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '';
    return { code: textOf('.cjs'), map: textOf('.cjs.map'), modules };
  } catch (error) {
    const faults = hasMessages(error)
      ? error.errors.slice(0, 5).map((one) => describe(one, folder))
      : [messageOf(error)];
    throw new RealmgateError('plugin', `Cannot compile ${path}:\n${faults.join('\n')}`);
  }
}

/** The file that `import` would mean by a path or a package's name. TypeScript files and indexes count. */
export async function resolveModule(name: string, folder: string): Promise<string | undefined> {
  const { build } = await import('esbuild');
  let found: string | undefined;
  const resolver: Plugin = {
    name: 'resolver',
    setup: (inner) =>
      inner.onStart(async () => {
        const { path, errors, external } = await inner.resolve(name, { kind: 'import-statement', resolveDir: folder });
        if (errors.length === 0 && !external) found = path;
      }),
  };
  await build({ stdin: { contents: '' }, write: false, platform: 'node', logLevel: 'silent', plugins: [resolver] });
  return found;
}
