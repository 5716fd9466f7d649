import type { IncomingMessage } from 'node:http';

/** Engine.IO takes about as long over this many messages as over a lobby request. */
const MESSAGES_A_UNIT = 500;
const SEPARATORS = new Set(Buffer.from('\x1e:'));

/** Gives how many messages, at most, end in each chunk of a body. */
type Counter = (chunk: Buffer) => number;

const countInText: Counter = (chunk) => chunk.reduce((count, byte) => count + Number(SEPARATORS.has(byte)), 0);

/** The binary bodies of 1.x and 2.x: each message is a kind, its size with a byte for each digit, FF, and its bytes. */
function binaryCounter(): Counter {
  let size: number | undefined;
  let at = 0;
  return (chunk) => {
    let count = 0;
    while (at < chunk.length) {
      const byte = chunk.readUInt8(at++);
      if (size === undefined) size = 0;
      else if (byte <= 9) size = size * 10 + byte;
      else if (byte !== 0xff) return Infinity;
      else [at, size, count] = [at + size, undefined, count + 1];
    }
    at -= chunk.length;
    return count;
  };
}

/**
 * Engine.IO parses a polling client's whole body before any limit sees a message of it, and a megabyte of tiny ones
 * takes half a second. So a large body is paid for as it comes, in units that `allow` grants, or else is cut short.
 */
export function meterBody(request: IncomingMessage, bytesAUnit: number, allow: () => boolean): void {
  const count = request.headers['content-type'] === 'application/octet-stream' ? binaryCounter() : countInText;
  let owed = 0;
  request.on('data', (chunk: Buffer) => {
    owed += Math.max(chunk.length / bytesAUnit, count(chunk) / MESSAGES_A_UNIT);
    while (owed >= 1 && allow()) owed--;
    if (owed >= 1) request.destroy(new Error('The body is over the rate limit.'));
  });
}
