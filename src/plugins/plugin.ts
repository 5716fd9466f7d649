import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Logger } from 'pino';
import type { Command } from './commands.js';
import type { Scope } from './scope.js';
import type { Service } from './services/service.js';

export const START_PHASES = ['awake', 'init', 'afterInit', 'checkConfig', 'readyExecute'] as const;
export const STOP_PHASES = ['beforeShut', 'shut'] as const;
export type Phase = (typeof START_PHASES)[number] | (typeof STOP_PHASES)[number];

/** A module's methods. One that throws or returns `false` fails the start. */
export type Lifecycle = Partial<Record<Phase, () => unknown>> & {
  /** Runs every tick, with the milliseconds since the last. */
  execute?: (elapsed: number) => void;
};

/** What a module is given. Whatever it registers through this ends when its plugin unloads. */
export interface Context<Options = unknown> {
  /** Offers a service, in `awake`. A function is called once for each plugin that uses it, with that plugin's scope. */
  provide: <T extends object>(service: Service<T>, implementation: NoInfer<T> | ((scope: Scope) => NoInfer<T>)) => void;
  /** Gets a service, from `init` on. */
  use: <T extends object>(service: Service<T>) => T;
  /** Whether some plugin provides a service, from `init` on. */
  has: (service: Service<object>) => boolean;
  /** Adds a console command. */
  command: (name: string, command: Command) => void;
  /** Runs a task once after a delay, unless the returned function is called first. */
  after: (milliseconds: number, task: () => unknown) => () => void;
  /** Runs a task again and again, until the returned function is called. */
  every: (milliseconds: number, task: () => unknown) => () => void;
  /** The plugin's own object, which survives a reload. */
  state: Record<string, unknown>;
  options: Options;
  /** The folder of the role's game data. */
  configPath: string;
  log: Logger;
  /** Aborted when the plugin is asked to stop, so that a slow start can give up. */
  signal: AbortSignal;
}

/** One part of a plugin. It is given a context, and returns the methods that Realmgate calls in each phase. */
export type Module<Options = unknown> = (context: Context<Options>) => Lifecycle;

/** A named list of modules that is loaded, reloaded and unloaded as one. It is the default export of its file. */
export interface Plugin<Options = unknown> {
  name: string;
  /** Validates the options that the configuration gives it: a schema of zod or of any Standard Schema library. */
  options?: StandardSchemaV1<unknown, Options>;
  /** It means to replace the built-in of its name. One that provides the service of that name need not say so. */
  replaces?: boolean;
  modules: Module<Options>[];
}

/** A plugin whose options may be of any type, as in a list of plugins. */
export type AnyPlugin = Omit<Plugin, 'modules'> & { modules: Module<never>[] };

export function isPlugin(value: unknown): value is Plugin {
  if (typeof value !== 'object' || !value || !('name' in value) || !('modules' in value)) return false;
  const { name, modules } = value;
  const hasModules = Array.isArray(modules) && modules.every((module) => typeof module === 'function');
  return typeof name === 'string' && name !== '' && hasModules;
}

/** Declares a plugin. It returns its argument, and is there for the types. */
export const definePlugin = <Options = unknown>(plugin: Plugin<Options>): Plugin<Options> => plugin;
