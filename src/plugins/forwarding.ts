import { z } from 'zod';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { Operation } from './operation.js';

/** The way to the other processes of the service. */
export interface Peers {
  readonly self: string;
  /** Those that answer just now. */
  others(): string[];
  /** Calls `runHere` in that process, and rejects with its error's code. */
  call(process: string, route: string, input: unknown, by: string): Promise<unknown>;
}

type Answer = { process: string } & ({ output: unknown } | { error: unknown });

const isNotFound = (answer: Answer) =>
  'error' in answer && answer.error instanceof RealmgateError && answer.error.code === 'not_found';

export const unhandled = (route: string): RealmgateError =>
  new RealmgateError('not_found', `No running process handles ${route}.`);

/** Only its code and its message reach us from another process. */
const isUnhandled = (error: unknown, { route }: Operation) => messageOf(error) === unhandled(route).message;

/** Runs an operation where it belongs. `choice` is the process that its input names, if any. */
export async function forward(
  operation: Operation,
  input: unknown,
  choice: unknown,
  by: string,
  peers: Peers,
  runHere: () => Promise<unknown>,
): Promise<unknown> {
  if (!operation.everywhere && choice === undefined) {
    let answer = runHere();
    // It runs once, in the first process that has a handler for it.
    for (const process of peers.others()) {
      answer = answer.catch((error: unknown) => {
        if (!isUnhandled(error, operation)) throw error;
        return peers.call(process, operation.route, input, by);
      });
    }
    return answer;
  }

  const everyone = [peers.self, ...peers.others()];
  const chosen = everyone.filter((process) => choice === undefined || choice === 'all' || choice === process);
  const answers = await Promise.all(
    chosen.map((process) =>
      (process === peers.self ? runHere() : peers.call(process, operation.route, input, by)).then(
        (output): Answer => ({ process, output }),
        (error: unknown): Answer => ({ process, error }),
      ),
    ),
  );

  const concerned = answers.filter((answer) => !isNotFound(answer));
  const [first, ...rest] = concerned.flatMap((answer) => ('output' in answer ? [answer.output] : []));
  if (concerned.length === 0) {
    const errors = answers.flatMap((answer) => ('error' in answer ? [answer.error] : []));
    const telling = errors.find((error) => !isUnhandled(error, operation));
    // A list that no process contributes to is empty.
    if (!telling && operation.everywhere && operation.output instanceof z.ZodArray) return [];
    throw (telling ??
      errors[0] ??
      new RealmgateError('not_found', `There is no process ${JSON.stringify(choice)}.`)) as Error;
  }
  const failed = concerned.find((answer) => 'error' in answer);
  if (failed) {
    if (concerned.length === 1) throw failed.error;
    const lines = concerned.map(
      (answer) => `${answer.process}: ${'error' in answer ? messageOf(answer.error) : 'done'}`,
    );
    throw new RealmgateError(
      failed.error instanceof RealmgateError ? failed.error.code : 'unavailable',
      lines.join('\n'),
    );
  }
  if (operation.everywhere) return operation.everywhere([first, ...rest], operation.input.parse(input));
  return Object.assign({}, first, { processes: concerned });
}
