import { realpath } from 'node:fs/promises';
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { buildFolderFor } from '../../package/index.js';
import { type Bundle, bundle, isForNode, type Provided, providedModule, resolveModule } from './bundle.js';
import { CodeFiles } from './code-files.js';
import { SourceMaps } from './source-maps.js';

type Exports = Record<string, unknown>;
type RunFile = () => Promise<Exports> | Exports;

const RELATIVE = /^(?:\.{0,2}\/|file:)/;

/** One version of a file and all that it imports, at once or as it runs. Each file runs once, as in Node. */
class ModuleGraph {
  readonly #provided: Provided;
  readonly #maps: SourceMaps;
  readonly #files: CodeFiles;
  /** By real path. */
  readonly #known = new Map<string, RunFile>();
  /** One bundle is compiled at a time, so that no file gets into two. */
  #compiling: Promise<unknown> = Promise.resolve();

  constructor(provided: Provided, maps: SourceMaps, files: CodeFiles) {
    this.#provided = provided;
    this.#maps = maps;
    this.#files = files;
  }

  /** As in Node, a file runs again for each `query`, such as `?v=2`. */
  async load(file: string, query = ''): Promise<Exports> {
    const compiled = this.#compiling.then(async () => this.#known.get(file + query) ?? this.#compile(file, query));
    this.#compiling = compiled.catch(() => undefined);
    return (await compiled)();
  }

  async #compile(file: string, query: string): Promise<RunFile> {
    const folder = buildFolderFor(dirname(await this.#files.realEntry()));
    const made = await bundle(file, { folder, provided: this.#provided, files: this.#files, earlier: this.#known });
    let table: Promise<Map<string, RunFile>> | undefined;
    const runnerOf = (one: string) => async () => (await (table ??= this.#run(made, file, folder))).get(one)?.() ?? {};
    for (const one of made.exposed) this.#known.set(one === file ? file + query : one, runnerOf(one));
    return runnerOf(file);
  }

  async #run({ code, map, modules, shared }: Bundle, file: string, folder: string): Promise<Map<string, RunFile>> {
    for (const one of shared) modules.set(one, await this.load(one));
    const requireBeside = createRequire(file);
    const require = Object.assign((name: string): unknown => modules.get(name) ?? requireBeside(name), requireBeside);
    const filename = this.#maps.add(this.#files, folder, map);
    // What comes before the code has a line of its own, so that the map's positions hold.
    const body = `"use strict"; return (async () => {\n${code}})();`;
    const run = compileFunction(body, ['require', '__metaOf', '__expose'], { filename, lineOffset: -1 });
    let table = new Map<string, RunFile>();
    const expose = (entries: [string, RunFile][]) =>
      (table = new Map(entries.map(([one, start]) => [one, once(start)])));
    await Reflect.apply(run, undefined, [require, (one: string) => this.#metaOf(one), expose]);
    return table;
  }

  #metaOf(filename: string): object {
    const url = pathToFileURL(filename).href;
    const imported = new Map<string, unknown>();
    return {
      url,
      filename,
      dirname: dirname(filename),
      resolve(name: string) {
        if (isBuiltin(name)) return name.replace(/^(?!node:)/, 'node:');
        return (RELATIVE.test(name) ? new URL(name, url) : pathToFileURL(createRequire(url).resolve(name))).href;
      },
      import: async (name: string | URL) => {
        // Finding a file takes milliseconds, and a handler may import it for every packet.
        const key = String(name);
        if (!imported.has(key)) imported.set(key, await this.#import(key, filename));
        return imported.get(key);
      },
    };
  }

  async #import(name: string, importer: string): Promise<unknown> {
    if (isBuiltin(name) || name.startsWith('data:')) return import(name);
    const given = await providedModule(this.#provided, name);
    if (given) return given;
    const url = RELATIVE.test(name) ? new URL(name, pathToFileURL(importer)) : undefined;
    const found = await resolveModule(url ? fileURLToPath(url) : name, dirname(importer));
    if (!found) {
      const error = new Error(`Cannot find module '${name}' imported from ${importer}`);
      throw Object.assign(error, { code: 'ERR_MODULE_NOT_FOUND' });
    }
    const file = await realpath(found);
    if (isForNode(name, file) && !file.endsWith('.json')) return import(pathToFileURL(file).href);
    const exports = await this.load(file, url?.search);
    return isModule(exports) ? exports : { ...exports, default: exports };
  }
}

const isModule = (exports: Exports): boolean => Boolean(exports.__esModule);

/** An `import()` gives a promise of an ES module's exports, which are marked so that a `require` knows them as such. */
function once(run: RunFile): RunFile {
  let result: ReturnType<RunFile> | undefined;
  const marked = (exports: Exports) => Object.defineProperty(exports, '__esModule', { value: true });
  return () => {
    if (result) return result;
    result = run();
    return result instanceof Promise ? (result = result.then(marked)) : result;
  };
}

/**
 * Runs a TypeScript or JavaScript file with its own imports, afresh each time, and gives its exports.
 * `provided` maps package names to the modules that stand for them, so that user code shares this program's copy.
 */
export async function loadModule(
  path: string,
  provided: Provided,
  { maps = new SourceMaps(), files = new CodeFiles(path) } = {},
): Promise<Exports> {
  try {
    return await new ModuleGraph(provided, maps, files).load(await files.realEntry());
  } catch (error) {
    maps.restore(error);
    throw error;
  }
}
