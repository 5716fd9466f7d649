import { duplexPair, type Duplex } from 'node:stream';
import { defineService } from '../../plugins/index.js';

type Acceptor = (process: string, stream: Duplex) => void;

/** Links the roles of one process, which need no socket and no key to reach each other. */
export class RoleLinker {
  readonly #acceptors = new Map<string, Acceptor>();

  /** Takes links for a role until the signal aborts. */
  accept(role: string, acceptor: Acceptor, until: AbortSignal): void {
    this.#acceptors.set(role, acceptor);
    until.addEventListener('abort', () => this.#acceptors.delete(role));
  }

  /** Gives nothing unless both ids are of roles in this process. */
  link(from: string, to: string): Duplex | undefined {
    const accept = this.#acceptors.get(to);
    if (!accept) return undefined;
    const [near, far] = duplexPair();
    accept(
      from,
      far.on('close', () => near.destroy()),
    );
    return near.on('close', () => far.destroy());
  }
}

/** Only a role that runs beside others in its process has this service. */
export const RoleLinks = defineService<RoleLinker>('realmgate.role-links');
