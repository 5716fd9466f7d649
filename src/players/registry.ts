import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Feature } from './feature.js';
import type { FeatureHooks, Handler, Player } from './players.js';

/** Things that plugins add by name, one plugin for each name. */
export class Names<T> {
  /** Rises with every change. */
  revision = 0;
  readonly #members = new Map<string, { member: T; scope: Scope }>();
  readonly #noun: string;

  constructor(noun: string) {
    this.#noun = noun;
  }

  get(name: string): T | undefined {
    return this.#members.get(name)?.member;
  }

  entries(): [string, T][] {
    return Array.from(this.#members, ([name, { member }]) => [name, member]);
  }

  add(scope: Scope, name: string, member: T): () => void {
    return scope.register(() => {
      const rival = this.#members.get(name)?.scope.plugin;
      if (rival)
        throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" add the ${this.#noun} "${name}".`);
      this.#members.set(name, { member, scope });
      this.revision++;
      return () => {
        this.#members.delete(name);
        this.revision++;
      };
    });
  }
}

export interface AddedFeature {
  feature: Feature;
  hooks: FeatureHooks<object>;
  scope: Scope;
}

/** What plugins have added to players. */
export class Registry {
  readonly features = new Names<AddedFeature>('feature');
  readonly logins = new Set<(player: Player) => unknown>();
  readonly changes = new Set<(player: Player, features: ReadonlySet<string>) => unknown>();
  readonly #listeners = new Map<string, Set<Handler<unknown>>>();

  listenersOf(event: string): Set<Handler<unknown>> {
    const listeners = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, listeners);
    return listeners;
  }
}
