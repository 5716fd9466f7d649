/** The key under which modules meet. Only its name counts, so it survives a reload. */
export interface Service<T> {
  readonly name: string;
  /** Carries the type, and is never set. */
  readonly type?: T;
}

/** Names a service, for one module to `provide` and others to `use`. */
export const defineService = <T extends object>(name: string): Service<T> => ({ name });
