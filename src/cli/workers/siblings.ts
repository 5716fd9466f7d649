import type { SendHandle } from 'node:child_process';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { RestartStatus, SocketTaker, UsageTeller, Workers } from '../../net/index.js';
import type { Ipc } from './ipc.js';
import type { Assignment, GivenSocket, ParentCalls, SiblingAddresses, Usage, WorkerCalls } from './messages.js';
import { portKey } from './shared-ports.js';
import { closeHandle, detach, socketFrom } from './socket-handles.js';

/** What addresses have used is told in batches, this often at most. */
const USAGE_MS = 10;

/** The `Workers` service of a worker. All that it does goes through the parent. */
export class Siblings implements Workers {
  readonly number: number;
  readonly count: number;
  isRetiring = false;
  addresses: SiblingAddresses = new Map();
  readonly #parent: Ipc<ParentCalls, WorkerCalls>;
  readonly #acceptors = new Map<string, (socket: Socket) => void>();
  readonly #takers = new Map<string, SocketTaker>();
  readonly #limits = new Map<string, UsageTeller[]>();
  readonly #untold = new Map<string, Usage>();

  constructor(parent: Ipc<ParentCalls, WorkerCalls>, { number, count }: Assignment) {
    this.#parent = parent;
    this.number = number;
    this.count = count;
  }

  announce(id: string, url: string | undefined): Promise<void> {
    return this.#parent.ask('announce', { process: id, url });
  }

  has(id: string): boolean {
    return this.addresses.has(id);
  }

  urlOf(id: string): string | undefined {
    const worker = this.addresses.get(id);
    return worker?.pid === process.pid ? undefined : worker?.url;
  }

  async listen(what: string, host: string, port: number, accept: (socket: Socket) => void) {
    const wanted = { what, host, port };
    this.#acceptors.set(portKey(wanted), accept);
    const stop = () => void (this.#acceptors.delete(portKey(wanted)) && this.#parent.tell('stopListening', wanted));
    return { port: await this.#parent.ask('listen', wanted), stop };
  }

  give(id: string, kind: string, socket: Socket, details?: unknown): boolean {
    if (socket instanceof TLSSocket || socket.destroyed || this.urlOf(id) === undefined) return false;
    const { handle, unread } = detach(socket);
    const close = () => socket.destroy();
    this.#parent.ask('give', { process: id, kind, details, unread }, handle).then(close, close);
    return true;
  }

  take(kind: string, taker: SocketTaker): void {
    this.#takers.set(kind, taker);
  }

  shareLimit(limit: string, use: Usage['use'], hear: UsageTeller): UsageTeller {
    this.#limits.set(limit, [...(this.#limits.get(limit) ?? []), hear]);
    return (address, amount) => {
      if (this.#untold.size === 0) setTimeout(() => this.#tellUsage(), USAGE_MS).unref();
      const key = `${limit} ${address}`;
      this.#untold.set(key, { limit, use, address, amount: amount + (this.#untold.get(key)?.amount ?? 0) });
    };
  }

  restart(seconds: number): Promise<RestartStatus> {
    return this.#parent.ask('restart', seconds);
  }

  restartStatus(): Promise<RestartStatus> {
    return this.#parent.ask('restartStatus');
  }

  onConnection(port: string, handle: SendHandle): boolean {
    const accept = this.#acceptors.get(port);
    if (accept && handle) accept(socketFrom(handle));
    else closeHandle(handle);
    return accept !== undefined;
  }

  onSocket({ kind, details, unread }: GivenSocket, handle: SendHandle): void {
    const take = this.#takers.get(kind);
    if (take && handle) take(socketFrom(handle, unread), details);
    else closeHandle(handle);
  }

  onUsage(entries: Usage[]): void {
    for (const { limit, address, amount } of entries)
      for (const hear of this.#limits.get(limit) ?? []) hear(address, amount);
  }

  #tellUsage(): void {
    // A ticket that was taken and used meanwhile has cancelled out.
    const entries = [...this.#untold.values()].filter(({ amount }) => amount !== 0);
    this.#untold.clear();
    if (entries.length > 0) this.#parent.tell('usage', entries);
  }
}
