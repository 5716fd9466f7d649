import { defineService } from '../services/service.js';
import type { LoggedError } from './recent-errors.js';

export interface PluginInfo {
  name: string;
  /** Its file or package, `built-in`, or `object`. */
  source: string;
  /** It is a built-in or stands in for one, and so cannot be reloaded or unloaded. */
  built_in: boolean;
  /** Spent in its handlers, hooks, timers, commands and routes since it was first loaded. Waiting does not count. */
  time_ms: number;
  errors: number;
  reloads: number;
}

/** The plugins of this process. Changes happen one at a time, and one that fails leaves everything as it was. */
export interface Plugins {
  list(): PluginInfo[];
  /** The last different errors that they have logged or been charged with, oldest first. */
  errors(): LoggedError[];
  /** The files that a plugin's code was read from. */
  filesOf(name: string): readonly string[];
  /** Starts a plugin's code afresh, swaps it in at one stroke, and then shuts the old code. */
  reload(name: string): Promise<PluginInfo>;
  /** Reloads every plugin whose files have changed, all at one stroke or none. */
  reloadChanged(): Promise<PluginInfo[]>;
  /** Loads a file, a package or each plugin of a folder in turn, until the process stops. It skips those it has. */
  load(source: string, options?: unknown): Promise<PluginInfo[]>;
  unload(name: string): Promise<PluginInfo>;
  /** @internal Charges an error that nobody caught to the plugin whose code threw it. Says whether there is one. */
  reportUncaught(error: unknown): boolean;
}

export const Plugins = defineService<Plugins>('plugins');
