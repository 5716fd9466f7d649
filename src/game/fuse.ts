import { ConnectionWrapper, type Connection } from '../admission/index.js';
import type { CloseReason } from '../wire/index.js';

/** Stands between a transport and plugins' wrappers, so that a wrapper that throws ends its session and no more. */
export class Fuse extends ConnectionWrapper {
  readonly #blow: (error: unknown) => void;

  constructor(inner: Connection, blow: (error: unknown) => void) {
    super(inner);
    this.#blow = blow;
  }

  override receive(bytes: Uint8Array): void {
    try {
      super.receive(bytes);
    } catch (error) {
      this.#blow(error);
    }
  }

  override ended(reason: CloseReason): void {
    try {
      super.ended(reason);
    } catch (error) {
      this.#blow(error);
    }
  }
}
