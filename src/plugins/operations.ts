import type { Logger } from 'pino';
import type { z } from 'zod';
import { RealmgateError } from '../wire/index.js';
import { audited } from './audit.js';
import type { Coverage } from './coverage.js';
import { alone, runInEach, runOnce, unhandled, type Peers } from './forwarding.js';
import type { Operation } from './operation.js';
import type { Scope } from './scope.js';
import { defineService } from './service.js';
import { validate } from './validate.js';

type Offer = (operation: Operation) => () => void;

export interface Operations {
  handle<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    run: (input: z.output<Input>) => z.output<Output> | Promise<z.output<Output>>,
  ): void;
  /** Offers an operation that other processes handle, unless this one has it by then. */
  declare(operation: Operation): void;
  /** Validates the input and runs the operation where it belongs. `by` names the caller in the audit line. */
  run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output> & Coverage>;
  /** Runs it in this process alone, for another that forwarded it. */
  runHere(route: string, input: unknown, by: string): Promise<unknown>;
  /** Sets the way to the other processes. */
  reach(peers: Peers): void;
  /** Calls `offer` for every operation, now and later, and what it returns when that operation goes. */
  each(offer: Offer): void;
}

export const Operations = defineService<Operations>('operations');

interface Entry {
  operation: Operation;
  plugin: string;
  run?: (input: unknown) => unknown;
  withdrawals: (() => void)[];
}

const NO_PEERS = alone('this');

export function createOperations(log: Logger): (scope: Scope) => Operations {
  const entries = new Map<string, Entry>();
  const offers = new Set<Offer>();
  let peers = NO_PEERS;

  async function runHere(route: string, input: unknown, by: string): Promise<unknown> {
    const entry = entries.get(route);
    if (!entry?.run) throw unhandled(route);
    const output = await entry.run(input);
    if (!route.startsWith('GET'))
      log.info({ audit: route, input: audited(entry.operation, input), by }, 'Admin change');
    return output;
  }

  function run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output> & Coverage>;
  async function run(operation: Operation, input: unknown, by: string): Promise<unknown> {
    const { process } = validate(operation.input, input);
    const { route } = operation;
    const runIn = (id: string) => (id === peers.self ? runHere(route, input, by) : peers.call(id, route, input, by));
    const errand = { operation, input, peers, runIn };
    const choice = operation.chosen && process;
    return operation.everywhere || choice !== undefined ? runInEach(errand, choice ?? 'all') : runOnce(errand);
  }

  function add({ plugin }: Scope, operation: Operation, handler?: Entry['run']): () => void {
    const { route } = operation;
    const rival = entries.get(route)?.plugin;
    if (rival) throw new RealmgateError('plugin', `Both "${rival}" and "${plugin}" handle ${route}.`);
    const withdrawals: Entry['withdrawals'] = [];
    try {
      for (const offer of offers) withdrawals.push(offer(operation));
    } catch (error) {
      for (const withdraw of withdrawals) withdraw();
      throw error;
    }
    entries.set(route, { operation, plugin, withdrawals, run: handler });
    return () => {
      entries.delete(route);
      for (const withdraw of withdrawals) withdraw();
    };
  }

  return (scope) => ({
    run,
    runHere,
    handle(operation, handler) {
      const metered = scope.meter(handler);
      scope.register(() => add(scope, operation, (input) => metered(validate(operation.input, input))));
    },
    declare: (operation) =>
      void scope.register(() => (entries.has(operation.route) ? () => undefined : add(scope, operation))),
    reach(others) {
      scope.register(() => {
        peers = others;
        return () => (peers = NO_PEERS);
      });
    },
    each(offer) {
      scope.keep(offers, offer);
      for (const entry of entries.values()) entry.withdrawals.push(offer(entry.operation));
    },
  });
}
