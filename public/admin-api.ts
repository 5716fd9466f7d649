// The way from a page to the server that served it.

/** Both pages keep their credential under this key, so that one sign-in serves both until the tab closes. */
export const TOKEN_KEY = 'realmgate.token';
/** Where the inspector leaves its trace during a reload. */
export const TRACE_KEY = 'realmgate.trace';
const READ_TIMEOUT_MS = 6000;
const CHANGE_TIMEOUT_MS = 60_000;

export const savedToken = (): string | null => sessionStorage.getItem(TOKEN_KEY);

/** A trace may hold a password, so it goes with the credential. */
export function forgetToken(): void {
  for (const key of [TOKEN_KEY, TRACE_KEY]) sessionStorage.removeItem(key);
}

/** A call that failed, with the server's error code, or `lost` if the server did not answer. */
export class CallError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const codeOf = (error: unknown): string | undefined => (error instanceof CallError ? error.code : undefined);

/** Writes a route such as `PATCH admin/channels/${id}`, in which each value stays one piece of the URL. */
export const route = (pieces: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(pieces, ...values.map((value) => encodeURIComponent(value)));

export function call<Answer>(line: string, body?: object, token?: string): Promise<Answer>;
export async function call(line: string, body?: object, token = savedToken() ?? ''): Promise<unknown> {
  const [method, path = ''] = line.split(' ');
  const lost = () => {
    const doubt = method === 'GET' ? '' : ' It may still have made the change.';
    throw new CallError('lost', `The server did not answer.${doubt}`);
  };
  // The first look at a large ranking waits while that is loaded.
  const isQuick = method === 'GET' && !path.startsWith('admin/stored/');
  const response = await fetch(`../${path}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(isQuick ? READ_TIMEOUT_MS : CHANGE_TIMEOUT_MS),
  }).catch(lost);
  // What is not JSON comes from a proxy that has lost the server.
  const answer: unknown = await response.json().catch(lost);
  if (response.ok || typeof answer !== 'object' || !answer || !('code' in answer && 'message' in answer)) {
    return response.ok || path === 'readyz' ? answer : lost();
  }
  throw new CallError(String(answer.code), String(answer.message));
}
