import type { IncomingMessage } from 'node:http';
import { MESSAGE_OVERHEAD } from '../admission/index.js';
import type { Budget } from '../net/index.js';

/** This much of each body is left to the socket's own limit, so that a flood cannot cut off its quiet neighbours. */
const FREE_BYTES = 32 * 1024;
/** Those of 4.x, of 1.x and 2.x, and the start of either as JSONP encodes it. */
const SEPARATORS = new Set(Buffer.from('\x1e:%'));

/** Gives how many messages, at most, end in each chunk of a body. */
type Counter = (chunk: Buffer) => number;

const countInText: Counter = (chunk) => chunk.reduce((count, byte) => count + Number(SEPARATORS.has(byte)), 0);

/**
 * The binary bodies of 1.x and 2.x: each message is a kind, its size with a byte for each digit, FF, and its bytes.
 * Engine.IO makes something of any other bytes too, so those count as endless.
 */
function binaryCounter(): Counter {
  /** How many bytes of the present message's head have been read. */
  let head = 0;
  let size = 0;
  let at = 0;
  return (chunk) => {
    let count = 0;
    while (at < chunk.length) {
      const byte = chunk.readUInt8(at++);
      if (++head === 1) size = 0;
      else if (byte <= 9) size = size * 10 + byte;
      else if (byte !== 0xff || head === 2) return Infinity;
      else [at, head, count] = [at + size, 0, count + 1];
    }
    at -= chunk.length;
    return count;
  };
}

/**
 * Engine.IO parses a polling client's whole body before any limit sees a message of it, and a megabyte of tiny ones
 * takes half a second. So a large body is paid for as it comes, from its address's budget, or else is cut short.
 */
export function meterBody(request: IncomingMessage, budget: Budget, onCut: () => void): void {
  const count = request.headers['content-type'] === 'application/octet-stream' ? binaryCounter() : countInText;
  let free = FREE_BYTES;
  request.on('data', (chunk: Buffer) => {
    const cost = chunk.length + count(chunk) * MESSAGE_OVERHEAD - free;
    free = Math.max(0, -cost);
    if (cost <= 0) return;
    const now = performance.now();
    if (cost <= budget.balance(now)) return void budget.spend(cost, now);
    if (!request.destroyed) onCut();
    request.destroy(new Error('The body is over the rate limit.'));
  });
}
