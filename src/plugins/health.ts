import type { Scope } from './scope.js';
import { defineService } from './services/service.js';

/** Whether this process can do its job, as `/readyz` reports it. */
export interface Health {
  /** Adds a check, which gives what is wrong or nothing. */
  check(problem: () => string | undefined): void;
  problems(): string[];
  /** Resolves when every plugin has started. */
  readonly started: Promise<void>;
}

export const Health = defineService<Health>('health');

export function createHealth(started: Promise<void>): (scope: Scope) => Health {
  const checks = new Set<() => string | undefined>();
  return (scope) => ({
    check: (problem) => void scope.keep(checks, scope.guard(problem, `A check of plugin "${scope.plugin}" failed.`)),
    problems: () => [...checks].flatMap((check) => check() ?? []),
    started,
  });
}
