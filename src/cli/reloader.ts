import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../app/index.js';
import { stampOf, stampOfAll, throughLinks, type Plugins } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { followSaves } from './saves.js';

const SOURCE = /\.([cm]?[jt]sx?|json)$/;
/** A project may hold a whole game client's assets. */
const MOST_FOLDERS = 300;

/** The scripts in a folder and below it, the nearest first. A `node_modules` stands for all that is in it. */
function sourcesIn(top: string): string[] {
  const folders = [top];
  const files: string[] = [];
  for (const folder of folders) {
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (entry.name.startsWith('.')) continue;
        if (entry.name === 'node_modules' || entry.isSymbolicLink() || SOURCE.test(entry.name)) files.push(path);
        else if (entry.isDirectory() && folders.length < MOST_FOLDERS) folders.push(path);
      }
    } catch {
      // It is gone, as in the middle of a build, and the next look will tell.
    }
  }
  return files;
}

/** Keeps the running plugins in step with their files, until it is closed. */
export class Reloader {
  readonly #plugins: Plugins;
  readonly #log: Logger;
  readonly #root: string;
  /** The configured folders of plugins, each with its options. */
  readonly #folders = new Map<string, unknown>();
  /** The plugins' files as they were before the last reload. */
  #stamps = new Map<string, string>();
  #stampedAt = Date.now();
  /** Plugins and folders that failed. They are tried again after any save, which may be of the file that they lacked. */
  readonly #broken = new Set<string>();
  /** The project's scripts as they were at the last try. */
  #tried = '';
  #isClosed = false;
  #last: Promise<unknown>;
  readonly #stopLooking: () => void;

  constructor(plugins: Plugins, log: Logger, root: string, entries: Config['plugins']) {
    this.#plugins = plugins;
    this.#log = log;
    this.#root = root;
    for (const entry of entries) {
      if (typeof entry === 'string' || 'modules' in entry || typeof entry.plugin !== 'string') continue;
      const path = throughLinks(resolve(root, entry.plugin));
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) this.#folders.set(path, entry.options);
    }
    this.#restamp();
    // A file may have been saved while the server started.
    this.#last = this.#try('Reloaded', () => plugins.reloadChanged());
    this.#stopLooking = followSaves(
      () => this.#watched(),
      () => this.#catchUpSoon(),
    );
  }

  /** Tries what has failed again, though no script has changed. */
  retry(): void {
    this.#tried = '';
    this.#catchUpSoon();
  }

  #catchUpSoon(): void {
    this.#last = this.#last.then(() => (this.#isClosed ? undefined : this.#catchUp()));
  }

  close(): void {
    this.#isClosed = true;
    this.#stopLooking();
  }

  #reloadable(): string[] {
    return this.#plugins.list().flatMap(({ name, built_in }) => (built_in ? [] : name));
  }

  #files(): string[] {
    return this.#reloadable().flatMap((name) => this.#plugins.filesOf(name));
  }

  #watched(): string[] {
    const folders = [...this.#folders.keys(), ...(this.#broken.size > 0 ? [this.#root] : [])];
    return [...this.#files(), ...folders.flatMap(sourcesIn)];
  }

  /** Gives the files that have changed since it was last called. */
  #restamp(): Set<string> {
    const [before, since] = [this.#stamps, this.#stampedAt];
    this.#stampedAt = Date.now();
    this.#stamps = new Map(this.#files().map((file) => [file, stampOf(file)]));
    const hasChanged = (file: string) =>
      before.has(file)
        ? before.get(file) !== this.#stamps.get(file)
        : !existsSync(file) || statSync(file).ctimeMs >= since;
    return new Set([...this.#stamps.keys()].filter(hasChanged));
  }

  async #catchUp(): Promise<void> {
    const changed = this.#restamp();
    const before = this.#tried;
    this.#tried = stampOfAll([this.#root, ...this.#folders.keys()].flatMap(sourcesIn));
    const isNews = this.#tried !== before;
    // A folder that is missing is being built again, and its plugins run on meanwhile.
    const folders = [...this.#folders].filter(([folder]) => existsSync(folder));
    for (const name of this.#reloadable()) {
      const files = this.#plugins.filesOf(name);
      const [entry = ''] = files;
      if (!(isNews && this.#broken.has(name)) && !files.some((file) => changed.has(file))) continue;
      const isGone = !existsSync(entry) && folders.some(([folder]) => entry.startsWith(folder + sep));
      const change = async () => [await (isGone ? this.#plugins.unload(name) : this.#plugins.reload(name))];
      await this.#try(isGone ? 'Unloaded' : 'Reloaded', change, name);
    }
    for (const [folder, options] of isNews ? folders : [])
      await this.#try('Loaded', () => this.#plugins.load(folder, options), folder);
  }

  async #try(done: string, change: () => Promise<{ name: string }[]>, subject = ''): Promise<void> {
    const start = performance.now();
    try {
      for (const { name } of await change())
        this.#log.info(`${done} ${name} in ${Math.round(performance.now() - start)} ms`);
      this.#broken.delete(subject);
    } catch (error) {
      if (subject) this.#broken.add(subject);
      // The runtime has logged a plugin's own failure, with its stack.
      if (!(error instanceof RealmgateError && error.code === 'plugin')) this.#log.error(messageOf(error));
    }
  }
}
