import { defineService } from '../plugins/index.js';

/** The processes that hold leases in the store. */
export interface Processes {
  /** This process. A restart gets a new id. */
  readonly self: string;
  /** Whether a process answers just now. It makes no query. */
  isReachable(id: string): boolean;
  /** Whether a process has certainly let go of its leases. Finding out may take as long as a lease lasts. */
  isGone(id: string): Promise<boolean>;
  /** Calls `listener` when a process becomes reachable or stops being so. */
  onChange(listener: () => void): void;
}

export const Processes = defineService<Processes>('processes');
