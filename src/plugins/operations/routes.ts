import { RealmgateError } from '../../wire/index.js';
import type { Scope } from '../scope.js';
import type { Access, Operation } from './operation.js';

/** Exposes an operation, for example as a REST route or a command. The returned function undoes that. */
export type OperationListener = (operation: Operation, access: Access) => () => void;

interface RouteEntry {
  operation: Operation;
  plugin: string;
  access: Access;
  /** Left out if another process handles the operation. */
  handler?: (input: unknown, by: string) => Promise<unknown>;
}

/** The operation behind each route: the one that is handled here, or else the first that was declared. */
export class Routes {
  readonly #entries = new Set<RouteEntry>();
  readonly #listeners = new Set<OperationListener>();
  readonly #active = new Map<string, { entry: RouteEntry; removals: (() => void)[] }>();

  handlerOf(route: string): RouteEntry['handler'] {
    return this.#active.get(route)?.entry.handler;
  }

  add(entry: RouteEntry): () => void {
    const { route } = entry.operation;
    const rival = this.#active.get(route)?.entry;
    if (entry.handler && rival?.handler)
      throw new RealmgateError('plugin', `Both "${rival.plugin}" and "${entry.plugin}" handle ${route}.`);
    const remove = () => {
      this.#entries.delete(entry);
      this.#settle(route);
    };
    this.#entries.add(entry);
    try {
      this.#settle(route);
    } catch (error) {
      remove();
      throw error;
    }
    return remove;
  }

  each(scope: Scope, listener: OperationListener): void {
    scope.keep(this.#listeners, listener);
    for (const { entry, removals } of this.#active.values()) removals.push(listener(entry.operation, entry.access));
  }

  #settle(route: string): void {
    const entries = [...this.#entries].filter(({ operation }) => operation.route === route);
    const entry = entries.find(({ handler }) => handler) ?? entries[0];
    const current = this.#active.get(route);
    if (entry === current?.entry) return;
    this.#active.delete(route);
    for (const undo of current?.removals ?? []) undo();
    if (!entry) return;
    const removals: (() => void)[] = [];
    this.#active.set(route, { entry, removals });
    for (const listener of this.#listeners) removals.push(listener(entry.operation, entry.access));
  }
}
