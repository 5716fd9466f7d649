/**
 * A call was not answered with its reply. A handler throws one to say no, and the caller gets one with the same `code`
 * and `message`.
 */
export class Declined extends Error {
  override name = 'Declined';
  /** The game's own word, or one of Realmgate's. After `timeout` and `dropped`, the handler may have run. */
  readonly code: string;

  constructor(code: string, message = code, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Whether this is a `Declined`, from this copy of the library or any other. */
export const isDeclined = (error: unknown): error is Declined =>
  error instanceof Declined || (error instanceof Error && error.name === 'Declined' && 'code' in error);
