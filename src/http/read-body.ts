import type { IncomingMessage, ServerResponse } from 'node:http';

/** Gives a request's body as text, or nothing if it has more than `limit` bytes. A request that is cut short gives neither. */
export function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  limit: number,
  onBody: (text: string | undefined) => void,
): void {
  const chunks: Buffer[] = [];
  let size = 0;
  const onEnd = () => onBody(Buffer.concat(chunks).toString());
  function onData(chunk: Buffer): void {
    if ((size += chunk.length) <= limit) return void chunks.push(chunk);
    request.off('data', onData).off('end', onEnd);
    response.shouldKeepAlive = false;
    onBody(undefined);
  }
  request.on('data', onData).on('end', onEnd);
}
