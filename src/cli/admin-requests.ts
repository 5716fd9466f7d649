// How a command reaches a running server.
import type { Command } from 'commander';
import { z } from 'zod';
import { messageOf, RealmgateError } from '../wire/index.js';

const ANSWER_SECONDS = 120;
const failure = z.object({ message: z.string() });

export interface TargetFlags {
  config?: string;
  url?: string;
}

export interface Target {
  url: string;
  token: string;
}

export const withTargetFlags = (command: Command): Command =>
  command
    .option('-c, --config <file>', "the server's configuration, for its address and its admin token")
    .option('-u, --url <url>', "the server's admin address. The token may come from REALMGATE_ADMIN_TOKEN");

export async function targetOf(flags: TargetFlags): Promise<Target> {
  const given = process.env.REALMGATE_ADMIN_TOKEN;
  if (flags.url !== undefined && !/^https?:\/\/./.test(flags.url))
    throw new RealmgateError('invalid', `Expected a --url such as http://127.0.0.1:44500, not "${flags.url}".`);
  if (flags.url && given) return { url: flags.url, token: given };
  // Reading a configuration loads the whole server, for its schema.
  const { findToken, findUrl } = await import('./find-server.js');
  return { url: flags.url ?? findUrl(flags), token: given ?? findToken(flags) };
}

/** A POST of the body, or with none, a GET. */
export async function askAdmin<T>(
  { url, token }: Target,
  path: string,
  answer: z.ZodType<T>,
  body?: object,
): Promise<T> {
  const response = await fetch(url.replace(/\/$/, '') + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token.trim()}` },
    body: body && JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(ANSWER_SECONDS * 1000),
  }).catch((error: unknown) => {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new RealmgateError('unavailable', `No Realmgate answers at ${url}: ${messageOf(cause)}`);
  });
  const json: unknown = await response.json().catch(() => undefined);
  const parsed = answer.safeParse(json);
  if (parsed.success) return parsed.data;
  const message = failure.safeParse(json).data?.message;
  throw new RealmgateError('invalid', message ?? `${url} answered ${response.status}, and not as Realmgate does.`);
}
