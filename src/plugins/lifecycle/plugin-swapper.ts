import { messageOf, RealmgateError } from '../../wire/index.js';
import { withTimeout } from '../timeout.js';
import { finishWork } from './stop-deadlines.js';
import type { LoadedPlugin } from './loaded-plugin.js';
import { START_PHASES } from '../plugin.js';
import type { PluginList } from './plugin-list.js';
import type { Services } from '../services/services.js';
import type { PluginSource } from '../code/source.js';
import { StopDeadlines } from './stop-deadlines.js';

/** How long new code may take to start. Every later change waits for it. */
const START_SECONDS = 30;

/** New code, the code that it replaces, or both. */
interface Swap {
  fresh?: LoadedPlugin;
  old?: LoadedPlugin;
}

const namesOf = (plugins: LoadedPlugin[]) => plugins.map(({ name }) => name).join('", "');

/** Loads, reloads and unloads plugins while the process runs, one change at a time. */
export class PluginSwapper {
  readonly #list: PluginList;
  readonly #services: Services;
  readonly #onSwap: () => void;
  readonly #stopSeconds: number;
  /** Code that is out of use and not shut yet. */
  readonly #retiring = new Set<Promise<void>>();
  readonly #stopping = new AbortController();
  #last: Promise<unknown> = Promise.resolve();

  constructor(list: PluginList, services: Services, stopSeconds: number, onSwap: () => void) {
    this.#stopSeconds = stopSeconds;
    this.#list = list;
    this.#services = services;
    this.#onSwap = onSwap;
  }

  reload(name: string): Promise<LoadedPlugin[]> {
    return this.#enqueue(() => this.#reload([this.#changeable(name)]));
  }

  reloadChanged(): Promise<LoadedPlugin[]> {
    return this.#enqueue(async () => {
      const changed: LoadedPlugin[] = [];
      for (const plugin of this.#list.all()) {
        const { isFixed, source } = plugin.version;
        if (!isFixed && (await source.hasChanged(plugin.version.plugin))) changed.push(plugin);
      }
      return this.#reload(changed);
    });
  }

  load(sources: PluginSource[]): Promise<LoadedPlugin[]> {
    return this.#enqueue(async () => {
      const loaded: LoadedPlugin[] = [];
      for (const source of sources) {
        if (this.#list.all().some(({ version }) => version.source.label === source.label)) continue;
        const fresh = await this.#list.read(source);
        this.#list.checkName(fresh.name, source);
        await this.#startAndSwap([{ fresh }]);
        loaded.push(fresh);
      }
      return loaded;
    });
  }

  unload(name: string): Promise<LoadedPlugin> {
    return this.#enqueue(async () => {
      const old = this.#changeable(name);
      this.#swap([{ old }]);
      await this.#retire(old);
      return old;
    });
  }

  /** Gives up the change that is under way, unless it has been swapped in, and refuses the rest. */
  async stop(): Promise<void> {
    this.#stopping.abort(new RealmgateError('unavailable', 'Realmgate is stopping.'));
    await this.#last;
    await Promise.all(this.#retiring);
  }

  #enqueue<T>(change: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() => {
      this.#stopping.signal.throwIfAborted();
      return change();
    });
    this.#last = result.catch(() => undefined);
    return result;
  }

  #changeable(name: string): LoadedPlugin {
    const plugin = this.#list.get(name);
    if (!plugin.version.isFixed) return plugin;
    throw new RealmgateError(
      'conflict',
      `Plugin "${name}" is built in or stands in for a built-in, so it needs a restart.`,
    );
  }

  async #reload(olds: LoadedPlugin[]): Promise<LoadedPlugin[]> {
    const swaps: Required<Swap>[] = [];
    for (const old of olds) {
      const { source, state, reloads } = old.version;
      const fresh = await this.#list.read(source, { state, reloads: reloads + 1 });
      if (fresh.name !== old.name) {
        const message = `${source.label} now names its plugin "${fresh.name}". Unload "${old.name}", then load that.`;
        throw new RealmgateError('plugin', message);
      }
      swaps.push({ fresh, old });
    }
    await this.#startAndSwap(swaps);
    for (const { fresh, old } of swaps.toReversed()) {
      const { isBusy } = old.scope;
      const retired = this.#retire(old);
      // Work under way may take seconds, and may be the very handler that waits for this reload.
      if (!isBusy) await retired;
      fresh.scope.time += old.scope.time;
      fresh.scope.errors += old.scope.errors;
    }
    return swaps.map(({ fresh }) => fresh);
  }

  /** The new plugins go through each phase together, as at a start. */
  async #startAndSwap(swaps: Swap[]): Promise<void> {
    const { signal } = this.#stopping;
    const plugins = swaps.flatMap(({ fresh }) => fresh ?? []);
    const part = this.#services.startTogether(plugins.map(({ scope }) => scope));
    try {
      for (const phase of START_PHASES)
        for (const fresh of plugins) await limitStart(fresh.start(phase), `Plugin "${fresh.name}"'s ${phase}`, signal);
      signal.throwIfAborted();
      this.#swap(swaps);
    } catch (error) {
      for (const fresh of plugins.toReversed()) await this.#retire(fresh);
      if (error instanceof RealmgateError && (error.code === 'plugin' || signal.aborted)) throw error;
      const message = `Plugin "${namesOf(plugins)}" cannot start: ${messageOf(error)}`;
      throw new RealmgateError('plugin', message, { cause: error });
    } finally {
      part();
    }
  }

  #retire(plugin: LoadedPlugin): Promise<void> {
    const retired: Promise<void> = retire(plugin, new StopDeadlines(this.#stopSeconds)).finally(() =>
      this.#retiring.delete(retired),
    );
    this.#retiring.add(retired);
    return retired;
  }

  /** Synchronous, so every frame meets either the old code or the new. */
  #swap(swaps: Swap[]): void {
    const before = this.#list.all();
    const [olds, news] = [swaps.flatMap(({ old }) => old ?? []), swaps.flatMap(({ fresh }) => fresh ?? [])];
    const keepOrder = (plugins: LoadedPlugin[]) => {
      for (const { scope } of olds[0] ? plugins.slice(before.indexOf(olds[0])) : []) scope.moveBack();
    };
    for (const { scope } of olds.toReversed()) scope.deactivate();
    try {
      for (const { scope } of news) scope.activate();
      for (const { scope } of news) scope.runChecks();
      const users = [...before.filter((one) => !olds.includes(one)), ...news].map(({ scope }) => scope);
      if (olds.length > 0) this.#services.checkUsers(users, namesOf(olds));
    } catch (error) {
      for (const { scope } of news.toReversed()) scope.deactivate();
      for (const { scope } of olds) scope.activate();
      keepOrder(before);
      throw error;
    }
    for (const { fresh, old } of swaps) {
      if (fresh) this.#list.set(fresh);
      else if (old) this.#list.delete(old);
    }
    keepOrder(this.#list.all());
    this.#onSwap();
  }
}

/** Failures are logged, and change nothing: the code is out of use already. */
async function retire(plugin: LoadedPlugin, deadlines: StopDeadlines): Promise<void> {
  plugin.abort();
  await plugin.stop('beforeShut', deadlines, 'beforeShut');
  await finishWork([plugin.scope], deadlines, 'work');
  await plugin.stop('shut', deadlines, 'shut');
  plugin.end();
  await finishWork([plugin.scope], deadlines, 'shut');
}

/** Rejects if the work takes too long, or once the signal aborts. */
async function limitStart(work: Promise<unknown>, what: string, signal: AbortSignal): Promise<void> {
  let stopped = () => {};
  const untilStopped = new Promise((resolve, reject) => {
    stopped = () => reject(new RealmgateError('unavailable', 'Realmgate is stopping.'));
    work.then(resolve, reject);
  });
  signal.addEventListener('abort', stopped);
  if (signal.aborted) stopped();
  await withTimeout(START_SECONDS * 1000, untilStopped, () => {
    throw new RealmgateError('plugin', `${what} took more than ${START_SECONDS} seconds.`);
  }).finally(() => signal.removeEventListener('abort', stopped));
}
