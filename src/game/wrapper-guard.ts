import { ConnectionWrapper, type Connection } from '../admission/index.js';
import type { CloseReason } from '../wire/index.js';

/** Catches what plugins' connection wrappers throw, so that the error ends one session and not the process. */
export class WrapperGuard extends ConnectionWrapper {
  readonly #onError: (error: unknown) => void;

  constructor(inner: Connection, onError: (error: unknown) => void) {
    super(inner);
    this.#onError = onError;
  }

  override receive(bytes: Uint8Array): void {
    try {
      super.receive(bytes);
    } catch (error) {
      this.#onError(error);
    }
  }

  override ended(reason: CloseReason): void {
    try {
      super.ended(reason);
    } catch (error) {
      this.#onError(error);
    }
  }
}
