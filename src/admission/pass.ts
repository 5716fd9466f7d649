import { randomUUID } from 'node:crypto';
import type { ChannelRow } from '../directory/index.js';
import type { CloseReason } from '../wire/index.js';
import type { Application } from './seat-provider.js';

/** An application as checks see it. They may fill in the optional fields, and change nothing else anywhere. */
export interface Applicant extends Application {
  readonly channel: ChannelRow;
  /** It came straight to an open channel's port, so its request is empty. */
  readonly isOpenAdmission: boolean;
  /** The stored player that it will play. Passes of one player share a seat, so a new login inherits the old one's. */
  player?: string;
  /** @internal A check has taken charge of the channel's and the host's rule. Without that, a rule refuses everyone. */
  ruled?: boolean;
  /** @internal Nothing is relayed to or from its session until the session is let in. */
  restricted?: boolean;
}

export type PassState = 'waiting' | 'reserved' | 'entering' | 'seated' | 'held' | 'ended';
export type EndListener = (reason: CloseReason, message: string) => void;

/** One client's claim on a channel: one secret, one deadline, one state. */
export class Pass {
  readonly ticket: string;
  readonly applicant: Applicant;
  /** @internal When its client dropped, by `performance.now()`, unless it has resumed since. */
  heldAt?: number;
  #state?: PassState;
  #deadline?: NodeJS.Timeout;
  #endListeners?: EndListener[];
  #mayBeHeld = true;
  #fixedEnding?: Parameters<EndListener>;
  readonly #moved: (pass: Pass, from: PassState | undefined) => void;

  /** @internal */
  constructor(applicant: Applicant, moved: (pass: Pass, from: PassState | undefined) => void, ticket?: string) {
    const { id, kind } = applicant.channel;
    this.ticket = ticket ?? (kind === undefined ? randomUUID() : `${id}.${randomUUID()}`);
    this.applicant = applicant;
    this.#moved = moved;
  }

  get state(): PassState {
    return this.#state ?? 'waiting';
  }

  get hasEnded(): boolean {
    return this.#state === 'ended';
  }

  get isTransfer(): boolean {
    return this.applicant.from !== undefined;
  }

  /** @internal Changes the state. With `seconds`, the pass ends unless it moves again within that time. */
  move(state: PassState, seconds?: number): void {
    const from = this.#state;
    if (from === 'ended') return;
    clearTimeout(this.#deadline);
    // Node keeps its list of such timers from one join to the next only if they are unreferenced.
    this.#deadline = seconds === undefined ? undefined : setTimeout(expire, seconds * 1000, this).unref();
    this.#state = state;
    if (state === 'seated') this.heldAt = undefined;
    if (from !== state) this.#moved(this, from);
  }

  /** @internal Keeps the seat of a client that has dropped, for a while. */
  hold(seconds: number): void {
    this.heldAt = performance.now();
    if (this.#mayBeHeld) this.move('held', seconds);
    else this.end('left');
  }

  /** @internal The client will not be back. It may say so before its drop is noticed. */
  waiveHold(): void {
    this.#mayBeHeld = false;
    if (this.#state === 'held') this.end('left');
  }

  /** @internal Whatever ends the pass from now on, listeners hear this reason. */
  fixEnding(reason: CloseReason, message: string): void {
    this.#fixedEnding = [reason, message];
  }

  /** Frees the seat or the place. Only the first call counts. */
  end(reason: CloseReason, message = ''): void {
    if (this.hasEnded) return;
    this.move('ended');
    const ending = this.#fixedEnding ?? [reason, message];
    for (const listener of this.#endListeners?.reverse() ?? []) listener(...ending);
  }

  /** Listeners run newest first. One added too late runs at once. */
  onEnd(listener: EndListener): void {
    if (this.hasEnded) listener('dropped', '');
    else (this.#endListeners ??= []).push(listener);
  }
}

/** Rooms share a port, so a room's ticket begins with the room's id. */
export const roomOfTicket = (ticket: string): string => ticket.slice(0, Math.max(0, ticket.lastIndexOf('.')));

const expire = (pass: Pass) => pass.end('dropped', 'The time ran out.');
