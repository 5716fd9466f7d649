import { posix } from 'node:path';
import send, { type SendOptions } from '@fastify/send';
import type { FastifyReply } from 'fastify';

/** Answers with the file `name` of `folder`, or with the `index.html` of a folder of that name. It hides dot files. */
export async function sendFile(
  reply: FastifyReply,
  folder: string,
  name: string,
  options?: SendOptions,
): Promise<void> {
  const path = `/${name}`;
  // The router takes `a//b` for another path than `a/b`, so it would get round a route that guards that file.
  if (posix.normalize(path) !== path || path.includes('\\')) return reply.callNotFound();
  const found = await send(reply.request.raw, encodeURI(path), { ...options, root: folder, dotfiles: 'ignore' });
  if (found.type === 'directory' && !path.endsWith('/')) return sendFile(reply, folder, `${name}/`, options);
  if (found.type === 'directory' || found.statusCode === 404) return reply.callNotFound();
  if (found.type === 'error') throw found.metadata.error;
  await reply.code(found.statusCode).headers(found.headers).send(found.stream);
}
