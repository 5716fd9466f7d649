import { existsSync, statSync, watch, type FSWatcher } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../app/index.js';
import type { Plugins } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

/** An editor's save is several events, and "save all" several files. */
const SETTLE_MS = 40;
const SOURCE = /\.([cm]?[jt]s|json)$/;

/** Keeps the running plugins in step with their files, until it is closed. */
export class Reloader {
  readonly #plugins: Plugins;
  readonly #log: Logger;
  /** The configured folders of plugins, each with its options. */
  readonly #folders = new Map<string, unknown>();
  /** By folder, since many editors save by replacing the file. */
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #changed = new Set<string>();
  /** These are tried again after any change, which may be the file that they lacked. */
  readonly #broken = new Set<string>();
  #timer?: NodeJS.Timeout;
  #isClosed = false;
  #last = Promise.resolve();

  constructor(plugins: Plugins, log: Logger, root: string, entries: Config['plugins']) {
    this.#plugins = plugins;
    this.#log = log;
    for (const entry of entries) {
      if (typeof entry === 'string' || 'modules' in entry || typeof entry.plugin !== 'string') continue;
      const path = resolve(root, entry.plugin);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) this.#folders.set(path, entry.options);
    }
  }

  /** Watches every folder that a plugin's code is read from. */
  follow(): void {
    if (this.#isClosed) return;
    const files = this.#reloadable().flatMap((name) => this.#plugins.filesOf(name));
    for (const folder of [...this.#folders.keys(), ...files.map((file) => dirname(file))]) {
      if (this.#watchers.has(folder) || !existsSync(folder)) continue;
      const watcher = watch(folder, (_, name) => name && this.#noticed(join(folder, name)));
      this.#watchers.set(
        folder,
        watcher.on('error', () => this.#watchers.delete(folder)),
      );
    }
  }

  /** Reloads what has changed, and tries each plugin that failed again: it may have lacked the file just saved. */
  catchUpSoon(): void {
    if (this.#isClosed) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void (this.#last = this.#last.then(() => this.#catchUp())), SETTLE_MS);
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    for (const watcher of this.#watchers.values()) watcher.close();
  }

  #reloadable(): string[] {
    return this.#plugins.list().flatMap(({ name, built_in }) => (built_in ? [] : name));
  }

  #noticed(path: string): void {
    if (!SOURCE.test(path) && !this.#reloadable().some((name) => this.#plugins.filesOf(name).includes(path))) return;
    this.#changed.add(path);
    this.catchUpSoon();
  }

  async #catchUp(): Promise<void> {
    const changed = new Set(this.#changed);
    this.#changed.clear();
    for (const name of this.#reloadable()) {
      const files = this.#plugins.filesOf(name);
      const [entry = ''] = files;
      if (!this.#broken.delete(name) && !files.some((file) => changed.has(file))) continue;
      const isGone = !existsSync(entry) && this.#folders.has(dirname(entry));
      const isDone = await this.#try(isGone ? 'Unloaded' : 'Reloaded', async () => [
        await (isGone ? this.#plugins.unload(name) : this.#plugins.reload(name)),
      ]);
      if (!isDone) this.#broken.add(name);
    }
    for (const [folder, options] of this.#folders) await this.#try('Loaded', () => this.#plugins.load(folder, options));
    this.follow();
  }

  async #try(done: string, change: () => Promise<{ name: string }[]>): Promise<boolean> {
    const start = performance.now();
    try {
      for (const { name } of await change())
        this.#log.info(`${done} ${name} in ${Math.round(performance.now() - start)} ms`);
      return true;
    } catch (error) {
      // The runtime has logged a plugin's own failure, with its stack.
      if (!(error instanceof RealmgateError && error.code === 'plugin')) this.#log.error(messageOf(error));
      return false;
    }
  }
}
