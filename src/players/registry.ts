import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Feature } from './feature.js';
import type { Chooser, FeatureHooks, Player, PlayerHandler } from './players.js';

interface Named<T> {
  name: string;
  member: T;
  plugin: string;
}

/** Things that plugins add by name, one plugin for each name. */
export class NamedItems<T> {
  /** Rises with every change. */
  revision = 0;
  readonly #byName = new Map<string, Named<T>>();
  /** In load order, which a reload keeps. */
  readonly #ordered = new Set<Named<T>>();
  readonly #noun: string;

  constructor(noun: string) {
    this.#noun = noun;
  }

  get(name: string): T | undefined {
    return this.#byName.get(name)?.member;
  }

  entries(): [string, T][] {
    return Array.from(this.#ordered, ({ name, member }) => [name, member]);
  }

  add(scope: Scope, name: string, member: T): () => void {
    const named = { name, member, plugin: scope.plugin };
    const unname = scope.register(() => {
      const rival = this.#byName.get(name)?.plugin;
      if (rival)
        throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" add the ${this.#noun} "${name}".`);
      this.#byName.set(name, named);
      this.revision++;
      return () => {
        this.#byName.delete(name);
        this.revision++;
      };
    });
    const unlist = scope.keep(this.#ordered, named);
    return () => {
      unlist();
      unname();
    };
  }
}

export interface AddedFeature {
  feature: Feature;
  hooks: FeatureHooks<object>;
  scope: Scope;
}

/** What plugins have added to players. */
export class Registry {
  readonly features = new NamedItems<AddedFeature>('feature');
  readonly choosers = new NamedItems<Chooser>('chooser of each');
  readonly loginListeners = new Set<(player: Player) => unknown>();
  readonly deleteListeners = new Set<{ plugin: string; listener: (id: string) => unknown }>();
  readonly changeListeners = new Set<(player: Player, features: ReadonlySet<string>) => unknown>();
  readonly #listeners = new Map<string, Set<PlayerHandler<unknown>>>();

  listenersOf(event: string): Set<PlayerHandler<unknown>> {
    const listeners = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, listeners);
    return listeners;
  }
}
