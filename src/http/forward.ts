// How a request gets to the worker that has to serve it.
import { request as httpRequest, ServerResponse, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline, type Duplex } from 'node:stream';
import { RealmgateError } from '../wire/index.js';
import { reject } from './failures.js';

const headOf = (firstLine: string, { rawHeaders }: IncomingMessage) =>
  Buffer.from(
    `${firstLine}\r\n${rawHeaders.map((text, at) => text + (at % 2 ? '\r\n' : ': ')).join('')}\r\n`,
    'latin1',
  );

/** The bytes of an upgrade, for another worker to read again. */
export const bytesOf = (request: IncomingMessage, head: Buffer): Buffer =>
  Buffer.concat([headOf(`${request.method ?? ''} ${request.url ?? ''} HTTP/${request.httpVersion}`, request), head]);

/** The caller has passed its checks here. To the other worker, this one is the caller. */
const ABOUT_CALLER = /^(origin|host|forwarded|x-real-ip|x-forwarded-.*)$/;

/** Passes a request or an upgrade on to another worker's private address, and its answer back. */
export function forward(url: string, request: IncomingMessage, answer: ServerResponse | Duplex): void {
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !ABOUT_CALLER.test(name)));
  // The certificate names what players reach, and this connection does not leave the machine.
  const options = { method: request.method, path: request.url, headers, rejectUnauthorized: false };
  const onward = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, options);
  const ended = () => undefined;
  let isAnswered = false;
  onward.on('response', (response) => {
    isAnswered = true;
    if (!(answer instanceof ServerResponse)) return void (onward.destroy(), answer.destroy());
    pipeline(response, answer.writeHead(response.statusCode ?? 502, response.headers), ended);
  });
  onward.on('upgrade', (response, socket, head) => {
    isAnswered = true;
    if (answer instanceof ServerResponse) return void socket.destroy();
    answer.write(Buffer.concat([headOf('HTTP/1.1 101 Switching Protocols', response), head]));
    pipeline(answer, socket.setNoDelay(), ended);
    pipeline(socket, answer, ended);
  });
  onward.on('error', () => {
    if (!isAnswered) reject(answer, new RealmgateError('unavailable', 'The worker of this connection has gone.'));
  });
  answer.on('close', () => isAnswered || onward.destroy());
  if (answer instanceof ServerResponse) request.pipe(onward);
  else onward.end();
}
