import { RealmgateError, suggest } from '../../wire/index.js';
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
  /** The built-ins' services. They outlast a stop, since a join that waits for a hook may, and then still asks for them. */
  readonly #fixed = new Map<string, Provider>();
  /** What each scope provides, active or not: a plugin's modules always meet their own version of each other. */
  readonly #own = new WeakMap<Scope, Map<string, Provider>>();
  readonly #proxies = new WeakMap<Scope, Map<string, object>>();
  /** For new code that is starting: the scopes that will be swapped in with it. */
  readonly #arriving = new WeakMap<Scope, Scope[]>();

  provide(scope: Scope, { name }: Service<object>, implementation: object, isReloadable = false): void {
    const viewFor = isFactory(implementation) ? oncePerScope(implementation) : () => implementation;
    const provider = { scope, viewFor, isReloadable };
    tableOf(this.#own, scope).set(name, provider);
    scope.register(() => {
      const rival = this.#providers.get(name)?.scope.plugin;
      if (rival)
        throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" provide the service "${name}".`);
      this.#providers.set(name, provider);
      if (!isReloadable) this.#fixed.set(name, provider);
      return () => this.#providers.delete(name);
    });
  }

  use<T extends object>(scope: Scope, service: Service<T>): T;
  use(scope: Scope, { name }: Service<object>): object {
    const provider = this.#own.get(scope)?.get(name) ?? this.#providerFor(scope, name);
    if (!provider.isReloadable || provider.scope === scope) return provider.viewFor(scope);
    const proxies = tableOf(this.#proxies, scope);
    const proxy = proxies.get(name) ?? proxyTo(() => this.#providerFor(scope, name).viewFor(scope));
    proxies.set(name, proxy);
    return proxy;
  }

  /** Lets these scopes use each other's services before they are active, until the returned function is called. */
  startTogether(scopes: Scope[]): () => void {
    for (const scope of scopes) this.#arriving.set(scope, scopes);
    return () => scopes.forEach((scope) => this.#arriving.delete(scope));
  }

  has({ name }: Service<object>): boolean {
    return this.#providers.has(name);
  }

  /** Throws if one of these scopes has used a service that nobody provides any more. */
  checkUsers(scopes: Scope[], leaving: string): void {
    for (const scope of scopes) {
      const lost = [...(this.#proxies.get(scope)?.keys() ?? [])].find((name) => !this.#providers.has(name));
      if (lost === undefined) continue;
      const message = `Plugin "${scope.plugin}" uses the service "${lost}", which "${leaving}" would no longer provide.`;
      throw new RealmgateError('plugin', message);
    }
  }

  #providerFor(scope: Scope, name: string): Provider {
    const { plugin } = scope;
    const [arriving] = this.#arriving.get(scope)?.flatMap((other) => this.#own.get(other)?.get(name) ?? []) ?? [];
    const provider = arriving ?? this.#providers.get(name) ?? this.#fixed.get(name);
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

/** An object that stands for whatever `current` gives. A method that was taken from it earlier follows too. */
function proxyTo(current: () => object): object {
  const methods = new Map<PropertyKey, (...args: unknown[]) => unknown>();

  function methodOf(key: PropertyKey) {
    return (...args: unknown[]): unknown => {
      const target = current();
      const method: unknown = Reflect.get(target, key);
      if (typeof method !== 'function') throw new TypeError(`The service no longer has the method ${String(key)}.`);
      return Reflect.apply(method, target, args);
    };
  }

  return new Proxy(
    {},
    {
      get(_, key) {
        const value: unknown = Reflect.get(current(), key);
        if (typeof value !== 'function' || key === 'constructor') return value;
        if (!methods.has(key)) methods.set(key, methodOf(key));
        return methods.get(key);
      },
      set: (_, key, value) => Reflect.set(current(), key, value),
      has: (_, key) => Reflect.has(current(), key),
      ownKeys: () => Reflect.ownKeys(current()),
      getPrototypeOf: () => Reflect.getPrototypeOf(current()),
      getOwnPropertyDescriptor(_, key) {
        const descriptor = Reflect.getOwnPropertyDescriptor(current(), key);
        return descriptor && { ...descriptor, configurable: true };
      },
    },
  );
}
