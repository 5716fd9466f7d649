import { RealmgateError } from '../wire/index.js';
import type { Scope } from './scope.js';
import type { Service } from './service.js';

interface Provider {
  plugin: string;
  viewFor: (scope: Scope) => object;
}

/** Who provides which service. */
export class Services {
  readonly #providers = new Map<string, Provider>();

  provide(scope: Scope, { name }: Service<object>, implementation: object | Provider['viewFor']): void {
    const viewFor = isFactory(implementation) ? oncePerScope(implementation) : () => implementation;
    scope.register(() => {
      const rival = this.#providers.get(name)?.plugin;
      if (rival)
        throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" provide the service "${name}".`);
      this.#providers.set(name, { plugin: scope.plugin, viewFor });
      return () => this.#providers.delete(name);
    });
  }

  use<T extends object>(scope: Scope, service: Service<T>): T;
  use(scope: Scope, { name }: Service<object>): object {
    const provider = this.#providers.get(name);
    if (provider) return provider.viewFor(scope);
    throw new RealmgateError(
      'plugin',
      `Plugin "${scope.plugin}" uses the service "${name}", which no plugin provides.`,
    );
  }

  has({ name }: Service<object>): boolean {
    return this.#providers.has(name);
  }
}

const isFactory = (implementation: object): implementation is Provider['viewFor'] =>
  typeof implementation === 'function';

function oncePerScope(create: Provider['viewFor']): Provider['viewFor'] {
  const views = new WeakMap<Scope, object>();
  return (scope) => {
    const view = views.get(scope) ?? create(scope);
    views.set(scope, view);
    return view;
  };
}
