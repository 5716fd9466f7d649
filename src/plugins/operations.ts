import type { Logger } from 'pino';
import { z } from 'zod';
import { RealmgateError } from '../wire/index.js';
import type { Scope } from './scope.js';
import { defineService } from './service.js';

/** An admin action, declared once. Its REST route, its audit line and its embedding call derive from this. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  /** Such as `PATCH /admin/channels/:id`. It is also the operation's identity. Anything but a GET is audited. */
  route: `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /admin/${string}`;
  summary: string;
  /** The path's parameters together with the body or the query. */
  input: Input;
  output: Output;
}

/** Only adds types. */
export const defineOperation = <Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> => operation;

export interface Operations {
  handle<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    run: (input: z.output<Input>) => z.output<Output> | Promise<z.output<Output>>,
  ): void;
  /** Validates the input and runs the operation. `by` names the caller in the audit line. */
  run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output>>;
  /** Calls `offer` for every operation, now and later, and what it returns when that operation goes. */
  each(offer: (operation: Operation) => () => void): void;
}

export const Operations = defineService<Operations>('operations');

type Offer = (operation: Operation) => () => void;
interface Handler {
  operation: Operation;
  plugin: string;
  run: (input: unknown) => unknown;
  withdrawals: (() => void)[];
}

function validate<Input extends z.ZodObject>(schema: Input, input: unknown): z.output<Input> {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) =>
    path.length ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
  throw new RealmgateError('invalid', faults.slice(0, 5).join('; '));
}

export function createOperations(log: Logger): (scope: Scope) => Operations {
  const handlers = new Map<string, Handler>();
  const offers = new Set<Offer>();

  async function run<Output extends z.ZodType>(
    operation: Operation<z.ZodObject, Output>,
    input: unknown,
    by: string,
  ): Promise<z.output<Output>>;
  async function run({ route }: Operation, input: unknown, by: string): Promise<unknown> {
    const handler = handlers.get(route);
    if (!handler) throw new RealmgateError('not_found', `No plugin of this process handles ${route}.`);
    const output = await handler.run(input);
    if (!route.startsWith('GET')) log.info({ audit: route, input, by }, 'Admin change');
    return output;
  }

  return (scope) => ({
    run,
    handle(operation, handle) {
      const { route } = operation;
      const { plugin } = scope;
      scope.register(() => {
        const rival = handlers.get(route)?.plugin;
        if (rival) throw new RealmgateError('plugin', `Both "${rival}" and "${plugin}" handle ${route}.`);
        const withdrawals = [...offers].map((offer) => offer(operation));
        handlers.set(route, {
          operation,
          plugin,
          withdrawals,
          run: (input) => handle(validate(operation.input, input)),
        });
        return () => {
          handlers.delete(route);
          for (const withdraw of withdrawals) withdraw();
        };
      });
    },
    each(offer) {
      scope.keep(offers, offer);
      for (const handler of handlers.values()) handler.withdrawals.push(offer(handler.operation));
    },
  });
}
