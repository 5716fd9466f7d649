import { defineService } from '../plugins/index.js';

/** The processes that hold leases in the store. */
export interface Processes {
  /** This process. A restart gets a new id. */
  readonly self: string;
  /** Whether it is the only one that can write to the store: that is not shared, and it is no worker or role among others. */
  readonly isAlone: boolean;
  /** Whether a process answers just now. It makes no query. */
  isReachable(id: string): boolean;
  /** Whether a process belongs to the service. One that is only paused still does for some minutes. It makes no query. */
  isMember(id: string): boolean;
  /**
   * Whether a process's leases may be taken. Finding out may take as long as a lease lasts, and rejects with
   * `unavailable` when it takes the store and the store is down.
   */
  isGone(id: string): Promise<boolean>;
  /** Calls `listener` when a process becomes reachable or stops being so. */
  onChange(listener: () => void): void;
  /** Answers what any process asks under a topic. A topic has one handler in a process. */
  answer(topic: string, handler: (message: unknown, from: string) => unknown): void;
  /**
   * Asks a process, which may be this one. The message and the answer travel as JSON. Rejects with the handler's error,
   * with `not_found` if there is no handler, or with `unavailable` if no answer comes within `seconds` (10 if left out).
   */
  ask(process: string, topic: string, message: unknown, seconds?: number): Promise<unknown>;
}

export const Processes = defineService<Processes>('processes');
