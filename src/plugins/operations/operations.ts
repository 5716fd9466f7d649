import type { Logger } from 'pino';
import type { z } from 'zod';
import { validate } from '../schemas.js';
import type { Scope } from '../scope.js';
import { defineService } from '../services/service.js';
import { withoutSecrets } from './audit.js';
import type { Coverage } from './coverage.js';
import { alone, runInEach, runOnce, type Outcome, type Peers } from './forwarding.js';
import type { Operation } from './operation.js';
import { Routes, type OperationListener } from './routes.js';

export interface Operations {
  handle<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    run: (input: z.output<Input>) => z.output<Output> | Promise<z.output<Output>>,
  ): void;
  /** Offers an operation that other processes handle, for as long as this one does not. */
  declare(operation: Operation): void;
  /** Validates the input and runs the operation where it belongs. `by` names the caller in the audit line. */
  run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output> & Coverage>;
  /** Runs it in this process alone, for another that forwarded it. */
  runHere(route: string, input: unknown, by: string): Promise<Outcome>;
  /** Sets the way to the other processes. */
  reach(peers: Peers): void;
  /** Calls `listener` for every operation, now and later, and what it returns when that operation goes. */
  each(listener: OperationListener): void;
}

export const Operations = defineService<Operations>('operations');

const NO_PEERS = alone('this');

export function createOperations(log: Logger): (scope: Scope) => Operations {
  const routes = new Routes();
  let peers = NO_PEERS;

  async function runHere(route: string, input: unknown, by: string): Promise<Outcome> {
    const handler = routes.handlerOf(route);
    return handler ? { code: 'done', output: await handler(input, by) } : { code: 'unhandled' };
  }

  function run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output> & Coverage>;
  async function run(operation: Operation, given: unknown, by: string): Promise<unknown> {
    const { route } = operation;
    const input = validate(operation.input, given);
    // The input travels as it was given, since what a schema makes of it need not be JSON.
    const runIn = (id: string) => (id === peers.self ? runHere(route, given, by) : peers.call(id, route, given, by));
    const operationRun = { operation, input, peers, runIn };
    const choice = operation.chosen && (input.process ?? (operation.inEachWorker && peers.isWorker && 'workers'));
    return operation.everywhere || choice !== undefined
      ? runInEach(operationRun, choice ?? 'all')
      : runOnce(operationRun);
  }

  return (scope) => ({
    run,
    runHere,
    handle(operation, act) {
      const metered = scope.meter(act);
      async function handler(given: unknown, by: string) {
        const input = validate(operation.input, given);
        if (operation.route.startsWith('GET')) return metered(input);
        const shown = withoutSecrets(operation.audit?.(input) ?? given);
        const output = await metered(input);
        log.info({ audit: operation.route, input: shown, by }, 'Admin change');
        return output;
      }
      scope.register(() => routes.add({ operation, plugin: scope.plugin, handler }));
    },
    declare: (operation) => void scope.register(() => routes.add({ operation, plugin: scope.plugin })),
    reach(others) {
      scope.register(() => {
        peers = others;
        return () => (peers = NO_PEERS);
      });
    },
    each: (listener) => routes.each(scope, listener),
  });
}
