import { createHash } from 'node:crypto';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { resolve } from 'node:path';
import type { CodeFiles } from './code-files.js';

/** Replaced code may still have work under way, and fail in it. */
const VERSIONS_KEPT = 4;
const POSITION = /realmgate-bundle:(\w+):(\d+):(\d+)/g;

interface BundleMap {
  /** The entry file of the code that it is part of. */
  path: string;
  /** Stands for one version of that code, which may be several bundles. */
  files: CodeFiles;
  folder: string;
  text: string;
  map?: SourceMap;
}

/** Leads stack traces from bundles back to the user's source lines. Node's own support is for a whole process or none. */
export class SourceMaps {
  readonly #versions = new Map<string, BundleMap>();
  readonly #origins = new WeakMap<Error, { path: string; place?: string }>();

  /** Gives the file name under which to run a bundle, whose map has paths from `folder`. */
  add(files: CodeFiles, folder: string, text: string): string {
    const [path = ''] = files.paths;
    const id = createHash('sha256').update(path).update(folder).update(text).digest('hex').slice(0, 12);
    this.#versions.delete(id);
    this.#versions.set(id, { path, files, folder, text });
    return `realmgate-bundle:${id}`;
  }

  /** Drops the maps of older versions of a file, whose newest one now runs. */
  prune(running: string | undefined): void {
    const bundles = [...this.#versions].filter(([, { path }]) => path === running);
    const kept = [...new Set(bundles.map(([, { files }]) => files))].slice(-VERSIONS_KEPT);
    for (const [id, { files }] of bundles) if (!kept.includes(files)) this.#versions.delete(id);
  }

  /** Ends an error's message with the line of the user's code that caused it, for those who are shown no stack. */
  addPlace(error: unknown): void {
    this.restore(error);
    const chain = new Set([error]);
    for (const one of chain) if (one instanceof Error) chain.add(one.cause);
    const errors = [...chain].filter((one) => one instanceof Error);
    const place = errors.map((one) => this.#origins.get(one)?.place).findLast(Boolean);
    if (place && error instanceof Error && !error.message.includes(place)) error.message += `\n    at ${place}`;
  }

  /** Rewrites the stack of an error and of its causes. Gives the entry file of the code that it was thrown in. */
  restore(error: unknown, seen = new Set<unknown>()): string | undefined {
    if (!(error instanceof Error) || seen.has(error)) return undefined;
    const stack = error.stack?.replace(POSITION, (whole, id: string, line: string, column: string) => {
      const version = this.#versions.get(id);
      if (!version) return whole;
      const origin = this.#origins.get(error) ?? { path: version.path };
      this.#origins.set(error, origin);
      version.map ??= new SourceMap(JSON.parse(version.text) as SourceMapPayload);
      const found = version.map.findEntry(Number(line) - 1, Number(column) - 1);
      if (!('originalSource' in found)) return version.path;
      const file = resolve(version.folder, decodeURIComponent(found.originalSource));
      const place = `${file}:${found.originalLine + 1}:${found.originalColumn + 1}`;
      if (version.files.has(file)) origin.place ??= place;
      return place;
    });
    Reflect.set(error, 'stack', stack);
    const inCause = this.restore(error.cause, seen.add(error));
    return this.#origins.get(error)?.path ?? inCause;
  }
}
