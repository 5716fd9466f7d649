import { createRemoteJWKSet, errors, type JWTVerifyGetKey } from 'jose';
import { withTimeout, type ThrottledLog } from '../../plugins/index.js';
import { messageOf } from '../../wire/index.js';

/** Keys of this age are fetched again, so that one which was withdrawn stops working. */
const FRESH_MS = 10 * 60_000;
/** While their server is down, the last good keys serve up to this age. */
const KEPT_MS = 24 * 3_600_000;
/** A token with an unknown key causes a fetch only once the keys are this old. */
const UNKNOWN_KEY_MS = 30_000;
/** A fetch that fails may be tried again at once. Then the wait doubles, from the first of these to the second. */
const RETRY_MS = { least: 1000, most: 30_000 };
/** How long a login waits for newer keys, when the old ones can still serve. */
const REFRESH_WAIT_MS = 1000;

/** The keys that a login service publishes. The returned function rejects if they cannot be had. */
export function remoteKeySet(url: string, warn: ThrottledLog): JWTVerifyGetKey {
  // With these, jose fetches only when it is told to.
  const keys = createRemoteJWKSet(new URL(url), { cacheMaxAge: Infinity, cooldownDuration: Infinity });
  let fetchedAt = -Infinity;
  let fetching: Promise<void> | undefined;
  let failure: { error: unknown; at: number; waitMs: number } | undefined;
  const age = () => Date.now() - fetchedAt;

  function onFailure(error: unknown): void {
    const waitMs = failure ? Math.min(2 * failure.waitMs || RETRY_MS.least, RETRY_MS.most) : 0;
    failure = { error, at: Date.now(), waitMs };
    if (age() < KEPT_MS)
      warn({ cause: messageOf(error) }, 'Cannot fetch auth.jwt.jwks_url, so the last good keys serve');
  }

  async function refresh(): Promise<void> {
    if (failure && Date.now() - failure.at < failure.waitMs) return;
    await (fetching ??= keys
      .reload()
      .then(() => void ([fetchedAt, failure] = [Date.now(), undefined]), onFailure)
      .finally(() => (fetching = undefined)));
  }

  async function requireNewKeys(): Promise<void> {
    await refresh();
    if (failure) throw failure.error;
  }

  return async (header, token) => {
    if (age() >= KEPT_MS) await requireNewKeys();
    else if (age() >= FRESH_MS && failure) void refresh();
    else if (age() >= FRESH_MS) await withTimeout(REFRESH_WAIT_MS, refresh());
    try {
      return await keys(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey) || age() < UNKNOWN_KEY_MS) throw error;
      await requireNewKeys();
      return keys(header, token);
    }
  };
}
