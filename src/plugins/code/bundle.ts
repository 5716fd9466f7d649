// Compiles a file and its own imports into the body of one async function, which load-module.ts runs.
import { isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import type { Message, Plugin } from 'esbuild';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { type CodeFiles, restoreImports } from './code-files.js';
import { withoutNeedlessNaming } from './names.js';

/** The modules that stand for package names. One given as a function is loaded only if the code imports it. */
export type Provided = Record<string, object>;

export interface BundleOptions {
  /** Where the source map's paths start. */
  folder: string;
  provided: Provided;
  files: CodeFiles;
  /** The files that earlier bundles of this plugin hold. Each file runs once, so they are left out. */
  earlier: Pick<Set<string>, 'has'>;
}

export interface Bundle {
  /** It calls `__expose` with a function for each of `exposed`, which runs that file and gives its exports. */
  code: string;
  map: string;
  exposed: string[];
  /** The provided modules that it requires. */
  modules: Map<string, object>;
  /** The earlier files that it requires. */
  shared: Set<string>;
}

const PACKAGE = /^[^./]/;
const INSTALLED = /[\\/]node_modules[\\/]/;
const [SHIM, REQUIRED] = ['package', 'required'];

const isLoader = (given: object): given is () => Promise<object> => typeof given === 'function';

export async function providedModule(provided: Provided, name: string): Promise<object | undefined> {
  const given = Object.hasOwn(provided, name) ? provided[name] : undefined;
  return given && isLoader(given) ? await given() : given;
}

/** Whether a name that leads to this file is left to Node, which loads it once and for all. */
export const isForNode = (name: string, file: string): boolean =>
  (PACKAGE.test(name) && INSTALLED.test(file)) || file.endsWith('.node');

/** Turns each import of what is not the bundle's own into a `require`, found as its importer's `import` would. */
const outside = (
  { provided, earlier }: BundleOptions,
  { modules, shared }: Pick<Bundle, 'modules' | 'shared'>,
): Plugin => ({
  name: 'outside',
  setup(build) {
    build.onResolve({ filter: /./ }, async ({ path, kind, importer, resolveDir, namespace, pluginData }) => {
      if (pluginData === SHIM || importer === '<stdin>') return undefined;
      if (namespace === REQUIRED) return { path, external: true };
      if (namespace === SHIM || isBuiltin(path)) return { path, namespace: REQUIRED };
      const given = await providedModule(provided, path);
      if (given) modules.set(path, given);
      const found = given ? { path } : await build.resolve(path, { kind, resolveDir, pluginData: SHIM });
      if (earlier.has(found.path)) shared.add(found.path);
      else if (!given && !isForNode(path, found.path)) return undefined;
      return kind === 'require-call' ? { path: found.path, external: true } : { path: found.path, namespace: SHIM };
    });
    // Imported directly, esbuild would take an ES module for CommonJS, and give the whole of it as its default export.
    // A provided module's names are listed, so that importing one that it lacks is an error with a line.
    build.onLoad({ filter: /./, namespace: SHIM }, ({ path }) => {
      const known = modules.get(path);
      const lists = known ? [`{ ${Object.keys(known).join(', ')} }`] : ['*', '{ default }'];
      return { contents: lists.map((list) => `export ${list} from ${JSON.stringify(path)};`).join('') };
    });
    build.onLoad({ filter: /./, namespace: REQUIRED }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
});

const describe = ({ location, text }: Message, folder: string): string =>
  location && location.file !== '<stdin>'
    ? `${resolve(folder, location.file)}:${location.line}:${location.column + 1}: ${text}`
    : text;

const hasMessages = (error: unknown): error is { errors: Message[] } => error instanceof Error && 'errors' in error;

async function compile(path: string, exposed: Map<string, 'import' | 'require'>, options: BundleOptions) {
  const { build } = await import('esbuild');
  const { folder, files } = options;
  const found = { modules: new Map<string, object>(), shared: new Set<string>() };
  const table = [...exposed].map(([file, load]) => `[${JSON.stringify(file)}, () => ${load}(${JSON.stringify(file)})]`);
  const { outputFiles, metafile } = await build({
    stdin: { contents: `__expose([${table.join()}]);`, resolveDir: dirname(path) },
    absWorkingDir: folder,
    outfile: 'bundle.js',
    bundle: true,
    write: false,
    metafile: true,
    sourcemap: 'external',
    sourcesContent: false,
    platform: 'node',
    // With nothing left to import or export, this is a script that may use `await`.
    format: 'esm',
    target: 'node20',
    keepNames: true,
    logLevel: 'silent',
    define: files.definitions,
    plugins: [outside(options, found), files.plugin],
  }).catch((error: unknown) => {
    const faults = hasMessages(error)
      ? error.errors.slice(0, 5).map((one) => describe(one, folder))
      : [messageOf(error)];
    throw new RealmgateError('plugin', `Cannot compile ${path}:\n${faults.join('\n')}`);
  });
  const textOf = (ending: string) => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '';
  const code = withoutNeedlessNaming(restoreImports(textOf('.js')));
  return { ...found, code, map: textOf('.js.map'), exposed: [...exposed.keys()], inputs: metafile.inputs };
}

/** `path` is a real path. Where code may import more as it runs, every file is exposed, to be shared with that. */
export async function bundle(path: string, options: BundleOptions): Promise<Bundle> {
  const exposed = new Map<string, 'import' | 'require'>([[path, 'import']]);
  const first = await compile(path, exposed, options);
  if (!options.files.importLater) return first;
  for (const [name, { format }] of Object.entries(first.inputs)) {
    const file = resolve(options.folder, name);
    if (file !== path && options.files.has(file)) exposed.set(file, format === 'esm' ? 'import' : 'require');
  }
  return exposed.size > 1 ? compile(path, exposed, options) : first;
}

/** The file that `import` would mean by a path or a package's name, with its links unfollowed. TypeScript and indexes count. */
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
  const options = { write: false, platform: 'node', preserveSymlinks: true, logLevel: 'silent' } as const;
  await build({ ...options, stdin: { contents: '' }, plugins: [resolver] });
  return found;
}
