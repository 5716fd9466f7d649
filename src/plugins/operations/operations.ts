import type { Logger } from 'pino';
import type { z } from 'zod';
import { RealmgateError } from '../../wire/index.js';
import { validate } from '../schemas.js';
import type { Scope } from '../scope.js';
import { defineService } from '../services/service.js';
import { isAudited, withoutSecrets, type AuditEvent } from './audit.js';
import type { Coverage } from './coverage.js';
import { alone, runInEach, runOnce, type Outcome, type Peers } from './forwarding.js';
import type { Operation } from './operation.js';
import { Routes, type OperationListener } from './routes.js';

/** Admin actions. Each one is a REST route, an audit line and perhaps some console commands. */
export interface Operations {
  /** Offers an operation, and runs it in this process. */
  handle<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    run: (input: z.output<Input>, by: string) => z.output<Output> | Promise<z.output<Output>>,
  ): void;
  /** Offers an operation that other processes handle, for as long as this one does not. */
  declare(operation: Operation): void;
  /** Validates the input and runs the operation where it belongs. `by` names the caller in the audit line. */
  run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output> & Coverage>;
  /** @internal Runs it in this process alone, for another that forwarded it. */
  runHere(route: string, input: unknown, by: string): Promise<Outcome>;
  /** @internal Sets the way to the other processes. */
  reach(peers: Peers): void;
  /** @internal Calls `listener` for every operation, now and later, and what it returns when that operation goes. */
  each(listener: OperationListener): void;
  /** Hears once of each audited operation that this process was asked for, wherever it ran. */
  onAudit(listener: (event: AuditEvent) => unknown): void;
}

export const Operations = defineService<Operations>('operations');

const NO_PEERS = alone('this');

/** A plugin's own GET may give secrets, so only its author can open it to lesser tokens. */
const entryOf = (operation: Operation, { plugin, isBuiltIn }: Scope) => ({
  operation,
  plugin,
  access: operation.access ?? (isBuiltIn && operation.route.startsWith('GET') ? 'look' : 'admin'),
});

export function createOperations(log: Logger): (scope: Scope) => Operations {
  const routes = new Routes();
  const auditListeners = new Set<(event: AuditEvent) => unknown>();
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
    const isSpread = operation.everywhere !== undefined || choice !== undefined;
    const running = isSpread ? runInEach(operationRun, choice ?? 'all') : runOnce(operationRun);
    if (!isAudited(operation)) return running;
    const tell = (failure: string | null, affected?: object) => {
      const shown = withoutSecrets(Object.assign({}, operation.audit?.(input) ?? given, affected));
      for (const listener of auditListeners) listener({ route, input: shown, by, failure });
    };
    const output = await running.catch((error: unknown) => {
      tell(error instanceof RealmgateError ? error.code : 'internal');
      throw error;
    });
    tell(null, operation.auditOutput?.(output));
    return output;
  }

  return (scope) => ({
    run,
    runHere,
    handle(operation, act) {
      const metered = scope.meter(act);
      async function handler(given: unknown, by: string) {
        const input = validate(operation.input, given);
        if (!isAudited(operation)) return metered(input, by);
        const shown = withoutSecrets(operation.audit?.(input) ?? given);
        const output = await metered(input, by);
        log.info({ audit: operation.route, input: shown, by }, 'Admin change');
        return output;
      }
      scope.register(() => routes.add({ ...entryOf(operation, scope), handler }));
    },
    declare: (operation) => void scope.register(() => routes.add(entryOf(operation, scope))),
    reach(others) {
      scope.register(() => {
        peers = others;
        return () => (peers = NO_PEERS);
      });
    },
    each: (listener) => routes.each(scope, listener),
    onAudit: (listener) => void scope.keep(auditListeners, scope.guard(listener)),
  });
}
