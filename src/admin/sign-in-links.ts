import { createHmac, randomBytes } from 'node:crypto';
import type { Processes } from '../directory/index.js';
import { isSameToken } from './token.js';

export const LINK_MINUTES = 10;
const CREDENTIAL_HOURS = 12;
const TOPIC = 'realmgate.sign-in';

/**
 * Single-use links to the dashboard. One is traded for a credential that expires, so the browser never gets the admin
 * token. That is signed with the token, so it outlasts a restart, works in every process, and ends with the token.
 */
export class SignInLinks {
  readonly #token: string;
  readonly #processes: Processes;
  /** When each unused secret expires. */
  readonly #unused = new Map<string, number>();

  constructor(token: string, processes: Processes) {
    this.#token = token;
    this.#processes = processes;
    processes.answer(TOPIC, (secret) => this.#useUp(String(secret)));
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
    return expiry > Date.now() && isSameToken(credential, this.#signed(expiry));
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
