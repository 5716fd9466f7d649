import { STATUS_CODES, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { ERROR_STATUS, RealmgateError, refuse, type ErrorCode } from '../wire/index.js';

export interface Failure {
  status: number;
  code: ErrorCode | 'internal';
  message: string;
}

/**
 * For a request for a seat while the process starts or stops. It is answered in plain text, as by a proxy whose server
 * is down, since clients take JSON for a final refusal and try again after anything else.
 */
export class NotServing extends RealmgateError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

/** What a client is told about an error. The text of an unexpected one stays in the log. */
export function failureOf(error: unknown): Failure {
  if (error instanceof RealmgateError)
    return { status: ERROR_STATUS[error.code], code: error.code, message: error.message };
  const status = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (error instanceof Error && status < 500) return { status, code: 'invalid', message: error.message };
  return { status: 500, code: 'internal', message: 'The server failed. Its log has the cause.' };
}

/** Answers a request, or an upgrade, that never reaches Fastify. */
export function reject(to: ServerResponse | Duplex, error: unknown): void {
  const { status, code, message } = failureOf(error);
  // A limit may turn away a request for a seat before its route is known, so the answer reads as a refusal too.
  const json = JSON.stringify({ code, message, ...(code === 'limit' && refuse(code, message)) });
  const [type, body] = error instanceof NotServing ? ['text/plain', message] : ['application/json', json];
  const headers = {
    'content-type': `${type}; charset=utf-8`,
    'content-length': Buffer.byteLength(body),
    ...((code === 'limit' || code === 'unavailable') && { 'retry-after': '1' }),
  };
  if (to instanceof ServerResponse) return void to.writeHead(status, headers).end(body);
  const lines = Object.entries({ ...headers, connection: 'close' }).map(([name, value]) => `${name}: ${value}\r\n`);
  to.on('error', () => to.destroy());
  to.end(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${lines.join('')}\r\n${body}`, () => to.destroy());
}
