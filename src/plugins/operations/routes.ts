import { RealmgateError } from '../../wire/index.js';
import type { Scope } from '../scope.js';
import type { Operation } from './operation.js';

/** Gives an operation a face, such as a REST route or a command. The returned function takes that away. */
export type Offer = (operation: Operation) => () => void;

interface Entry {
  operation: Operation;
  plugin: string;
  /** Left out, another process has it. */
  handler?: (input: unknown, by: string) => Promise<unknown>;
}

/** The operation behind each route: the one that is handled here, or else the first that was declared. */
export class Routes {
  readonly #entries = new Set<Entry>();
  readonly #offers = new Set<Offer>();
  readonly #offered = new Map<string, { entry: Entry; withdrawals: (() => void)[] }>();

  handlerOf(route: string): Entry['handler'] {
    return this.#offered.get(route)?.entry.handler;
  }

  add(entry: Entry): () => void {
    const { route } = entry.operation;
    const rival = this.#offered.get(route)?.entry;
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

  each(scope: Scope, offer: Offer): void {
    scope.keep(this.#offers, offer);
    for (const { entry, withdrawals } of this.#offered.values()) withdrawals.push(offer(entry.operation));
  }

  #settle(route: string): void {
    const entries = [...this.#entries].filter(({ operation }) => operation.route === route);
    const entry = entries.find(({ handler }) => handler) ?? entries[0];
    const current = this.#offered.get(route);
    if (entry === current?.entry) return;
    this.#offered.delete(route);
    for (const withdraw of current?.withdrawals ?? []) withdraw();
    if (!entry) return;
    const withdrawals: (() => void)[] = [];
    this.#offered.set(route, { entry, withdrawals });
    for (const offer of this.#offers) withdrawals.push(offer(entry.operation));
  }
}
