import type { Socket } from 'node:net';
import { readTicketLine, TICKET_LINE_BYTES } from '../../wire/index.js';

/** Gives the value and the size of what opens a stream, nothing while more is needed, or `null` for junk. */
export type PreambleParser<T> = (bytes: Buffer) => { value: T; size: number } | undefined | null;

/** Reads what opens a stream and leaves the socket paused just after it. Gives nothing for junk or a close. */
export function readPreamble<T>(socket: Socket, parse: PreambleParser<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    let seen: Buffer | undefined;
    function onData(chunk: Buffer) {
      seen = seen ? Buffer.concat([seen, chunk]) : chunk;
      const parsed = parse(seen);
      if (parsed === undefined) return;
      socket.pause().off('data', onData).off('close', onClose);
      if (parsed && parsed.size < seen.length) socket.unshift(seen.subarray(parsed.size));
      resolve(parsed?.value);
    }
    const onClose = () => resolve(undefined);
    socket.on('data', onData).on('close', onClose).resume();
  });
}

/** A parser for one line of at most `limit` bytes. */
export const lineOf =
  <T>(limit: number, read: (line: string) => T | undefined): PreambleParser<T> =>
  (bytes) => {
    const end = bytes.subarray(0, limit).indexOf('\n');
    if (end < 0) return bytes.length < limit ? undefined : null;
    const value = read(bytes.toString('utf8', 0, end).trim());
    return value === undefined ? null : { value, size: end + 1 };
  };

export const parseTicketLine = lineOf(TICKET_LINE_BYTES, readTicketLine);
