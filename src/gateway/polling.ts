import type { IncomingMessage } from 'node:http';
import { MESSAGE_OVERHEAD } from '../admission/index.js';
import type { Budget } from '../net/index.js';
import { binaryBodyCounter, OLD_SEPARATORS } from './old-clients.js';

/** This much of each body is left to the socket's own limit, so that a flood cannot cut off its quiet neighbours. */
const FREE_BYTES = 32 * 1024;
const SEPARATORS = new Set(Buffer.from(`\x1e${OLD_SEPARATORS}`));

/** How many messages, at most, end in a chunk of a text body. */
const countInText = (chunk: Buffer) => chunk.reduce((count, byte) => count + Number(SEPARATORS.has(byte)), 0);

/**
 * Engine.IO parses a polling client's whole body before any limit sees a message of it, and a megabyte of tiny ones
 * takes half a second. So a large body is paid for as it comes, from its address's budget, or else is cut short.
 */
export function meterBody(request: IncomingMessage, budget: Budget, onCut: () => void): void {
  const count = binaryBodyCounter(request) ?? countInText;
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
