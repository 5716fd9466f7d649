/** Every error that Realmgate raises, with the HTTP status that it has in a REST answer. */
export const ERROR_STATUS = {
  config: 400,
  invalid: 400,
  packet: 400,
  annotation: 400,
  rule: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  plugin: 422,
  limit: 429,
  port: 500,
  data: 500,
  schema: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** An error with a stable `code` and a message that names the cause. */
export class RealmgateError extends Error {
  override name = 'RealmgateError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The message of anything that was thrown. */
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
