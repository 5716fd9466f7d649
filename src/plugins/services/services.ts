import { RealmgateError, suggest } from '../../wire/index.js';
import { follow } from './follow.js';
import type { Scope } from '../scope.js';
import type { Service } from './service.js';

interface Provider {
  scope: Scope;
  isReloadable: boolean;
  viewFor: (scope: Scope) => object;
}

/** Who provides which service, and who uses those that can be reloaded. */
export class Services {
  readonly #providers = new Map<string, Provider>();
  /** What each scope provides, active or not: a plugin's modules always meet their own version of each other. */
  readonly #own = new WeakMap<Scope, Map<string, Provider>>();
  readonly #followers = new WeakMap<Scope, Map<string, object>>();

  provide(scope: Scope, { name }: Service<object>, implementation: object, isReloadable = false): void {
    const viewFor = isFactory(implementation) ? oncePerScope(implementation) : () => implementation;
    const provider = { scope, viewFor, isReloadable };
    tableOf(this.#own, scope).set(name, provider);
    scope.register(() => {
      const rival = this.#providers.get(name)?.scope.plugin;
      if (rival)
        throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" provide the service "${name}".`);
      this.#providers.set(name, provider);
      return () => this.#providers.delete(name);
    });
  }

  use<T extends object>(scope: Scope, service: Service<T>): T;
  use(scope: Scope, { name }: Service<object>): object {
    const provider = this.#own.get(scope)?.get(name) ?? this.#providerFor(scope, name);
    if (!provider.isReloadable || provider.scope === scope) return provider.viewFor(scope);
    const followers = tableOf(this.#followers, scope);
    const follower = followers.get(name) ?? follow(() => this.#providerFor(scope, name).viewFor(scope));
    followers.set(name, follower);
    return follower;
  }

  has({ name }: Service<object>): boolean {
    return this.#providers.has(name);
  }

  /** Throws if one of these scopes has used a service that nobody provides any more. */
  checkUsers(scopes: Scope[], leaving: string): void {
    for (const scope of scopes) {
      const lost = [...(this.#followers.get(scope)?.keys() ?? [])].find((name) => !this.#providers.has(name));
      if (lost === undefined) continue;
      const message = `Plugin "${scope.plugin}" uses the service "${lost}", which "${leaving}" would no longer provide.`;
      throw new RealmgateError('plugin', message);
    }
  }

  #providerFor({ plugin }: Scope, name: string): Provider {
    const provider = this.#providers.get(name);
    if (provider) return provider;
    const hint = suggest(name, [...this.#providers.keys()]);
    throw new RealmgateError(
      'plugin',
      `Plugin "${plugin}" uses the service "${name}", which no plugin provides.${hint}`,
    );
  }
}

const isFactory = (implementation: object): implementation is Provider['viewFor'] =>
  typeof implementation === 'function';

function tableOf<T>(tables: WeakMap<Scope, Map<string, T>>, scope: Scope): Map<string, T> {
  const table = tables.get(scope) ?? new Map<string, T>();
  tables.set(scope, table);
  return table;
}

function oncePerScope(create: Provider['viewFor']): Provider['viewFor'] {
  const views = new WeakMap<Scope, object>();
  return (scope) => {
    const view = views.get(scope) ?? create(scope);
    views.set(scope, view);
    return view;
  };
}
