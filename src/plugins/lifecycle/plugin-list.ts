import { RealmgateError, suggest } from '../../wire/index.js';
import { LoadedPlugin, type PluginDeps, type PluginVersion } from './loaded-plugin.js';
import type { Plugin } from '../plugin.js';
import type { PluginInfo } from './plugins.js';
import type { SourceMaps } from '../code/source-maps.js';
import { optionsFor, sourceOf, type PluginSource } from '../code/source.js';

export const infoOf = ({ name, scope, version }: LoadedPlugin): PluginInfo => ({
  name,
  source: version.source.label,
  built_in: version.isFixed,
  time_ms: Math.round(scope.time * 1000) / 1000,
  errors: scope.errors,
  reloads: version.reloads,
});

/** The loaded plugins, in load order. */
export class PluginList {
  readonly #plugins = new Map<string, LoadedPlugin>();
  readonly #deps: PluginDeps;
  readonly #maps: SourceMaps;

  constructor(deps: PluginDeps, maps: SourceMaps) {
    this.#deps = deps;
    this.#maps = maps;
  }

  all(): LoadedPlugin[] {
    return [...this.#plugins.values()];
  }

  get(name: string): LoadedPlugin {
    const plugin = this.#plugins.get(name);
    if (plugin) return plugin;
    throw new RealmgateError('not_found', `There is no plugin "${name}".${suggest(name, [...this.#plugins.keys()])}`);
  }

  /** A plugin that replaces one of the same name keeps that one's place in the order. */
  set(plugin: LoadedPlugin): void {
    this.#plugins.set(plugin.name, plugin);
  }

  delete({ name }: LoadedPlugin): void {
    this.#plugins.delete(name);
  }

  /** A user's plugin with a built-in's name replaces it. */
  async fill(builtIns: Plugin[], sources: PluginSource[], accept: (name: string) => boolean): Promise<void> {
    for (const plugin of builtIns) this.set(await this.read(sourceOf(plugin, 'built-in'), { isFixed: true }));
    for (const source of sources) {
      const plugin = await source.load(this.#maps);
      if (!accept(plugin.name)) continue;
      const rival = this.#plugins.get(plugin.name)?.version;
      const isFixed = rival !== undefined && builtIns.includes(rival.plugin);
      if (!isFixed) this.checkName(plugin.name, source);
      this.set(await this.#prepare(plugin, source, { isFixed, replacesBuiltIn: isFixed }));
    }
  }

  /** Reads a plugin's code, and starts nothing. */
  async read(source: PluginSource, inherited?: Partial<PluginVersion>): Promise<LoadedPlugin> {
    return this.#prepare(await source.load(this.#maps), source, inherited);
  }

  checkName(name: string, { label }: PluginSource): void {
    const rival = this.#plugins.get(name)?.version.source.label;
    if (rival) throw new RealmgateError('conflict', `Two plugins are named "${name}": ${rival} and ${label}.`);
  }

  async #prepare(plugin: Plugin, source: PluginSource, inherited?: Partial<PluginVersion>): Promise<LoadedPlugin> {
    const options = await optionsFor(plugin, source.entry);
    const version = { plugin, source, options, isFixed: false, state: {}, reloads: 0, ...inherited };
    return new LoadedPlugin(version, this.#deps);
  }
}
