// What the connections to all databases have in common.
import { readFile } from 'node:fs/promises';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

/** In milliseconds. */
export const DEADLINES = {
  /** Between heartbeats. */
  heartbeat: 1000,
  /** For an answer to a heartbeat or a handshake. Past it, the server counts as frozen. */
  silence: 3000,
  /** For any other answer, from a server that is answering heartbeats. */
  query: 10_000,
};

/** Rejects if the answer is overdue, after telling `onOverdue` why. */
export function withDeadline<Result>(
  deadline: number,
  answer: Promise<Result>,
  onOverdue: (error: Error) => void,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let expiry: NodeJS.Immediate | undefined;
    // When it was this process that stalled, the answer is in the socket already: read that first.
    const timer = setTimeout(() => {
      expiry = setImmediate(() => {
        const error = new Error(`it did not answer within ${deadline / 1000} s`);
        onOverdue(error);
        reject(error);
      });
    }, deadline);
    void answer.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      clearImmediate(expiry);
    });
  });
}

/** The one failure to report when no server could be used. A fault of the set-up comes before any outage. */
export const failureOfAll = (failures: RealmgateError[]): RealmgateError =>
  failures.find(({ code }) => code !== 'unavailable') ??
  new RealmgateError('unavailable', failures.map(({ message }) => message).join(' '));

/** Reads the file that an option of the URL names. Call it for every connection, so that a renewal needs no restart. */
export async function readPem(option: string, path: string | undefined): Promise<string | undefined> {
  try {
    return path && decodeText(await readFile(path), { file: path, isLenient: true });
  } catch (error) {
    throw new RealmgateError('config', `The store's "${option}" cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

/** Opens a connection, and closes it if the signal aborts meanwhile. */
export async function openUnlessAborted(
  connection: { open(): Promise<void>; close(): void },
  signal: AbortSignal | undefined,
): Promise<void> {
  const giveUp = () => connection.close();
  signal?.throwIfAborted();
  signal?.addEventListener('abort', giveUp);
  await connection.open().finally(() => signal?.removeEventListener('abort', giveUp));
}
