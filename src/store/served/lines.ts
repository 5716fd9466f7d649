// What passes between a served store and its server. Each line is a number, a word and JSON, with spaces between:
//
//   to the server     7 get ["table","id"]       a method of `Store` and its arguments. The number names the call.
//                     8 watch ["table"]          lasts until `8 unwatch []`
//   from the server   7 done {"id":"a"}          or `7 failed {"code":…,"message":…}`
//                     8 change {"type":"put",…}
//                     0 state {"shared":false}   first of all, and again when the store's `problem` changes
import type { Duplex } from 'node:stream';

/** More than this unsent means that the other end has stopped reading. */
const BACKLOG_BYTES = 256 * 1024 * 1024;
const NEWLINE = 10;
const HEAD = /^(\d{1,15}) (\w{1,16}) /;

type LineReader = (number: number, word: string, json: string) => void;

/** Calls `read` for each line. A line that is too long or malformed, or that `read` throws on, ends the stream. */
export function readLines(stream: Duplex, mostBytes: number, read: LineReader): void {
  let pieces: Buffer[] = [];
  let size = 0;
  function take(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && !stream.destroyed;) {
      const end = chunk.indexOf(NEWLINE, at);
      const piece = chunk.subarray(at, end < 0 ? chunk.length : end);
      if ((size += piece.length) > mostBytes) throw new Error('a line is too long');
      if (end < 0) return void pieces.push(piece);
      const line = (pieces.length > 0 ? Buffer.concat([...pieces, piece]) : piece).toString();
      [pieces, size, at] = [[], 0, end + 1];
      const [head, number, word = ''] = HEAD.exec(line) ?? [];
      if (head === undefined) throw new Error('a line has no number and word');
      read(Number(number), word, line.slice(head.length));
    }
  }
  stream.on('data', (chunk: Buffer) => {
    try {
      take(chunk);
    } catch (cause) {
      stream.destroy(new Error('it sent what cannot be read', { cause }));
    }
  });
}

/** The lines of one turn of the event loop leave in one write. */
export function writeLine(stream: Duplex, number: number, word: string, json: string): void {
  if (!stream.writable) return;
  if (!stream.writableCorked) {
    if (stream.writableLength > BACKLOG_BYTES) return void stream.destroy(new Error('it does not read'));
    stream.cork();
    setImmediate(() => stream.uncork());
  }
  stream.write(`${number} ${word} ${json}\n`);
}
