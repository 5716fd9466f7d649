import { randomUUID } from 'node:crypto';
import { Budget } from '../net/index.js';
import type { Context } from '../plugins/index.js';
import { Declined, type InvitationNotice } from '../wire/index.js';
import type { PartyLimits } from './settings.js';

const MINUTE_MS = 60_000;

export interface Invitation {
  id: string;
  from: string;
  to: string;
  /** When it expires, by `Date.now()`. */
  until: number;
}

interface InvitationsDeps {
  limits: PartyLimits;
  after: Context['after'];
  notify(players: string[], notice: InvitationNotice): void;
  save(id: string, invitation: Invitation | undefined): void;
}

/** The invitations that are open. Both players hear when one begins and when it ends. */
export class Invitations {
  /** By inviter, and then by the one invited. */
  readonly #open = new Map<string, Map<string, { id: string; cancelExpiry(): void }>>();
  /** Of those who have invited anyone in the last minute. */
  readonly #budgets = new Map<string, { budget: Budget; cancelExpiry(): void }>();
  readonly #deps: InvitationsDeps;

  constructor(deps: InvitationsDeps) {
    this.#deps = deps;
  }

  has(from: string, to: string): boolean {
    return this.#open.get(from)?.has(to) === true;
  }

  /** Repeating an open invitation does nothing, so it cannot be used to pester anyone. */
  add(from: string, to: string): void {
    if (this.has(from, to)) return;
    this.#spend(from);
    const seconds = this.#deps.limits.invitation_seconds;
    const invitation = { id: randomUUID(), from, to, until: Date.now() + seconds * 1000 };
    this.keep(invitation);
    this.#deps.save(invitation.id, invitation);
    this.#deps.notify([from, to], { type: 'party_invitation', from, to, seconds });
  }

  /** Holds an invitation for the rest of its time. It may be from another process, whose clock may be ahead. */
  keep({ id, from, to, until }: Invitation): void {
    const left = Math.min(until - Date.now(), this.#deps.limits.invitation_seconds * 1000);
    const cancelExpiry = this.#deps.after(Math.max(0, left), () => this.end(from, to));
    const sent = this.#open.get(from) ?? new Map<string, { id: string; cancelExpiry(): void }>();
    this.#open.set(from, sent.set(to, { id, cancelExpiry }));
  }

  /** Says whether there was one. */
  end(from: string, to: string): boolean {
    const sent = this.#open.get(from);
    const open = sent?.get(to);
    if (!sent || !open) return false;
    open.cancelExpiry();
    sent.delete(to);
    this.#deps.save(open.id, undefined);
    if (sent.size === 0) this.#open.delete(from);
    this.#deps.notify([from, to], { type: 'party_invitation', from, to, seconds: 0 });
    return true;
  }

  endAllFrom(from: string): void {
    for (const to of this.#open.get(from)?.keys() ?? []) this.end(from, to);
  }

  #spend(from: string): void {
    const perMinute = this.#deps.limits.invitations_per_minute;
    const kept = this.#budgets.get(from);
    const budget = kept?.budget ?? new Budget(perMinute / 60, perMinute);
    const now = performance.now();
    if (budget.balance(now) < 1) throw new Declined('limit', 'You have sent too many invitations. Wait a moment.');
    budget.spend(1, now);
    kept?.cancelExpiry();
    this.#budgets.set(from, { budget, cancelExpiry: this.#deps.after(MINUTE_MS, () => this.#budgets.delete(from)) });
  }
}
