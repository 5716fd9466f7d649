import { createHmac, randomBytes } from 'node:crypto';
import type { Processes } from '../directory/index.js';
import { followRows, META_TABLE, type Store } from '../store/index.js';
import { hashOf, isSameToken } from './token.js';

export const LINK_MINUTES = 10;
const CREDENTIAL_HOURS = 12;
const TOPIC = 'realmgate.sign-in';
const SIGNED_OUT = 'admin.signed_out:';

/**
 * Single-use links to the dashboard. One is traded for a credential that expires, so the browser never gets the admin
 * token. That is signed with the token, so it outlasts a restart, works in every process, and ends with the token.
 */
export class SignInLinks {
  readonly #token: string;
  readonly #processes: Processes;
  /** When each unused secret expires. */
  readonly #unused = new Map<string, number>();
  /** When each credential that was signed out would have expired, by its hash. */
  readonly #signedOut = new Map<string, number>();
  readonly #store: Store;

  constructor(token: string, processes: Processes, store: Store) {
    this.#store = store;
    this.#token = token;
    this.#processes = processes;
    processes.answer(TOPIC, (secret) => this.#useUp(String(secret)));
  }

  /** Resolves once it knows of every sign-out so far. */
  follow(signal: AbortSignal): Promise<void> {
    const rows = { prefix: SIGNED_OUT, into: this.#signedOut };
    return followRows(this.#store, signal, { ...rows, read: (_, { expiry }) => Number(expiry) });
  }

  /** The secret of a new link. It names this process, since the browser may reach another. */
  issue(): string {
    for (const [secret, expiry] of this.#unused) if (expiry < Date.now()) this.#unused.delete(secret);
    const secret = `${this.#processes.self}-${randomBytes(24).toString('base64url')}`;
    this.#unused.set(secret, Date.now() + LINK_MINUTES * 60_000);
    return secret;
  }

  /** Gives a credential for a link's secret, once. */
  async redeem(secret: string): Promise<string | undefined> {
    const [issuer = ''] = secret.split('-', 1);
    const isGood = await this.#processes.ask(issuer, TOPIC, secret).catch(() => false);
    return isGood === true ? this.#signed(Date.now() + CREDENTIAL_HOURS * 3_600_000) : undefined;
  }

  accepts(credential: string): boolean {
    const expiry = Number.parseInt(credential, 10);
    const isGenuine = expiry > Date.now() && isSameToken(credential, this.#signed(expiry));
    return isGenuine && !this.#signedOut.has(hashOf(credential));
  }

  /** Ends a credential in every process. Any other text is left alone. */
  async signOut(credential: string): Promise<void> {
    if (!this.accepts(credential)) return;
    const [hash, expiry] = [hashOf(credential), Number.parseInt(credential, 10)];
    await this.#store.put(META_TABLE, [{ doc: { id: SIGNED_OUT + hash, expiry } }]);
    this.#signedOut.set(hash, expiry);
    const expired = [...this.#signedOut].flatMap(([old, end]) => (end < Date.now() ? { id: SIGNED_OUT + old } : []));
    if (expired.length > 0) await this.#store.remove(META_TABLE, expired);
  }

  #useUp(secret: string): boolean {
    const expiry = this.#unused.get(secret) ?? 0;
    this.#unused.delete(secret);
    return expiry >= Date.now();
  }

  #signed(expiry: number): string {
    return `${expiry}.${createHmac('sha256', this.#token).update(`dashboard until ${expiry}`).digest('base64url')}`;
  }
}
