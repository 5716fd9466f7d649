import { z } from 'zod';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { describeUnreachable, withUnreachable } from './coverage.js';
import type { Operation } from './operation.js';

/** One process's answer. Having no handler is not an error, so no handler's failure can pass for it. */
export type Outcome = { code: 'done'; output: unknown } | { code: 'unhandled' };

/** The way to the other processes of the service. */
export interface Peers {
  readonly self: string;
  /** In a worker: whether a process runs under the same parent. */
  readonly isWorker?: ((process: string) => boolean) | undefined;
  /** Those that answer just now. */
  others(): string[];
  /** Those that belong to the service and do not. */
  unreachable(): string[];
  /** Calls `runHere` in that process, and rejects with its error's code. */
  call(process: string, route: string, input: unknown, by: string): Promise<Outcome>;
}

type ProcessAnswer = { process: string } & ({ output: unknown } | { error: unknown });

const isNotFound = (answer: ProcessAnswer) =>
  'error' in answer && answer.error instanceof RealmgateError && answer.error.code === 'not_found';

const unhandled = ({ route }: Operation) => new RealmgateError('not_found', `No running process handles ${route}.`);

/** Turns `not_found` into `unavailable` when a process that did not answer may have the thing. */
function missing(error: unknown, unreachable: string[]): unknown {
  if (unreachable.length === 0) return error;
  return new RealmgateError('unavailable', `${messageOf(error)} ${describeUnreachable({ unreachable })}`);
}

/** The peers of a process that has none. */
export const alone = (self: string): Peers => ({
  self,
  others: () => [],
  unreachable: () => [],
  call: () => Promise.resolve({ code: 'unhandled' }),
});

/** One run of an operation. */
export interface OperationRun {
  operation: Operation;
  /** As its schema reads it. */
  input: Record<string, unknown>;
  peers: Peers;
  runIn: (process: string) => Promise<Outcome>;
}

/** Runs it once, in the first process that has a handler for it. */
export async function runOnce({ operation, peers, runIn }: OperationRun): Promise<unknown> {
  let notFound: unknown;
  for (const process of [peers.self, ...peers.others()]) {
    try {
      const outcome = await runIn(process);
      if (outcome.code === 'done') return outcome.output;
    } catch (error) {
      if (!operation.anywhere || !isNotFound({ process, error })) throw error;
      notFound ??= error;
    }
  }
  throw missing(notFound ?? unhandled(operation), peers.unreachable());
}

/** Runs it in the process of that id, in `all`, or in this parent's `workers`, and joins their answers. */
export async function runInEach({ operation, input, peers, runIn }: OperationRun, choice: unknown): Promise<unknown> {
  const isChosen = (process: string) =>
    choice === 'all' || choice === process || (choice === 'workers' && peers.isWorker?.(process) === true);
  const unreachable = peers.unreachable().filter(isChosen);
  const chosen = [peers.self, ...peers.others()].filter(isChosen);
  const ask = (process: string): Promise<ProcessAnswer[]> =>
    runIn(process).then(
      (outcome) => (outcome.code === 'done' ? [{ process, output: outcome.output }] : []),
      (error: unknown) => [{ process, error }],
    );
  const answers = (await Promise.all(chosen.map(ask))).flat();

  const concerned = answers.filter((answer) => !isNotFound(answer));
  if (concerned.length === 0) {
    const notFound = answers.find((answer) => 'error' in answer);
    if (notFound) throw missing(notFound.error, unreachable);
    // A list that no process contributes to is empty.
    if (operation.everywhere && operation.output instanceof z.ZodArray) return withUnreachable([], unreachable);
    const noProcess = new RealmgateError('not_found', `There is no process ${JSON.stringify(choice)} in reach.`);
    throw missing(chosen.length > 0 ? unhandled(operation) : noProcess, unreachable);
  }
  const failed = concerned.find((answer) => 'error' in answer);
  if (failed) {
    if (concerned.length + unreachable.length === 1) throw failed.error;
    const lines = concerned.map((one) => `${one.process}: ${'error' in one ? messageOf(one.error) : 'done'}`);
    const code = failed.error instanceof RealmgateError ? failed.error.code : 'unavailable';
    throw new RealmgateError(code, [...lines, describeUnreachable({ unreachable })].join('\n').trimEnd());
  }
  const [first, ...rest] = concerned.flatMap((answer) => ('output' in answer ? [answer.output] : []));
  if (operation.everywhere) return withUnreachable(operation.everywhere([first, ...rest], input), unreachable);
  return withUnreachable(Object.assign({}, first, { processes: concerned }), unreachable);
}
