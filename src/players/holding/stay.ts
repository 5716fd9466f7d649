import type { Identity, Pass } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import type { CloseReason } from '../../wire/index.js';

export const REPLACED = ['replaced', 'You logged in somewhere else.'] as const;

/** One login's hold on a player, from before it has a session until that has ended. */
export class Stay {
  readonly identity: Identity;
  readonly #client: Pass | Session;

  /** A login at the door has only its pass so far. One by a plugin's packet has its session. */
  constructor(identity: Identity, client: Pass | Session) {
    this.identity = identity;
    this.#client = client;
  }

  get hasEnded(): boolean {
    return this.#client.hasEnded;
  }

  end(reason: CloseReason, message: string): void {
    if ('close' in this.#client) this.#client.close(reason, message);
    else this.#client.end(reason, message);
  }
}
