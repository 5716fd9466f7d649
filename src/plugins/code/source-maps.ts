import { createHash } from 'node:crypto';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { dirname, resolve } from 'node:path';

/** Replaced code may still have work under way, and fail in it. */
const VERSIONS_KEPT = 4;
const POSITION = /realmgate-bundle:(\w+):(\d+):(\d+)/g;

interface BundleMap {
  path: string;
  text: string;
  map?: SourceMap;
}

/** Leads stack traces from bundles back to the user's source lines. Node's own support is for a whole process or none. */
export class SourceMaps {
  readonly #versions = new Map<string, BundleMap>();
  readonly #origins = new WeakMap<Error, string>();

  /** Gives the file name under which to run the bundle of `path`. */
  add(path: string, text: string): string {
    const id = createHash('sha256').update(path).update(text).digest('hex').slice(0, 12);
    this.#versions.delete(id);
    this.#versions.set(id, { path, text });
    return `realmgate-bundle:${id}`;
  }

  /** Drops the maps of older versions of a file, whose newest one now runs. */
  prune(running: string | undefined): void {
    const versions = [...this.#versions].filter(([, { path }]) => path === running);
    for (const [id] of versions.slice(0, -VERSIONS_KEPT)) this.#versions.delete(id);
  }

  /** Rewrites the stack of an error and of its causes. Gives the entry file of the code that it was thrown in. */
  restore(error: unknown, seen = new Set<unknown>()): string | undefined {
    if (!(error instanceof Error) || seen.has(error)) return undefined;
    const stack = error.stack?.replace(POSITION, (whole, id: string, line: string, column: string) => {
      const version = this.#versions.get(id);
      if (!version) return whole;
      if (!this.#origins.has(error)) this.#origins.set(error, version.path);
      version.map ??= new SourceMap(JSON.parse(version.text) as SourceMapPayload);
      const found = version.map.findEntry(Number(line) - 1, Number(column) - 1);
      if (!('originalSource' in found)) return version.path;
      const file = resolve(dirname(version.path), decodeURIComponent(found.originalSource));
      return `${file}:${found.originalLine + 1}:${found.originalColumn + 1}`;
    });
    Reflect.set(error, 'stack', stack);
    const inCause = this.restore(error.cause, seen.add(error));
    return this.#origins.get(error) ?? inCause;
  }
}
