import { EventEmitter, once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import { Calls, noAnswerFrom, type CallTimeout, type CallHandler } from './link/calls.js';
import type { Handshake } from './link/handshake.js';
import { ProcessLink } from './link/link.js';
import type { RoleLinker } from './link/role-links.js';
import { Peer, type PeerDeps } from './peer.js';
import type { ProcessTable } from './process-table.js';

/** How long the other ends get to read the last of what they were sent. */
const CLOSE_WAIT_MS = 500;

interface LinkWays {
  handshake: Handshake;
  /** To the other roles of this process, if it has any. */
  roles: RoleLinker | undefined;
}

/** This process's links to all the others. One link serves both ways, so it is enough that either end can dial. */
export class Mesh extends EventEmitter<{ link: [ProcessLink]; change: [] }> implements PeerDeps {
  readonly peers = new Map<string, Peer>();
  readonly handlers = new Map<string, CallHandler>();
  readonly table: ProcessTable;
  readonly log: Logger;
  readonly #ways: LinkWays;
  readonly #closed: AbortSignal;
  readonly #reachable = new Set<string>();

  constructor(table: ProcessTable, ways: LinkWays, log: Logger, closed: AbortSignal) {
    super();
    this.table = table;
    this.log = log;
    this.#ways = ways;
    this.#closed = closed;
  }

  /** The processes that answer just now. */
  get reachable(): ReadonlySet<string> {
    return this.#reachable;
  }

  peer(id: string): Peer {
    const peer = this.peers.get(id) ?? new Peer(id, this);
    this.peers.set(id, peer);
    return peer;
  }

  /** A newcomer does this. The others hold back until their next beat, so that a pair seldom has two links. */
  connectAll(): Promise<unknown> {
    return Promise.all([...this.table.rows.keys()].map((id) => this.peer(id).connect()));
  }

  beat(): void {
    this.table.keepLease();
    for (const id of this.table.rows.keys()) this.peer(id);
    for (const [id, peer] of this.peers) {
      if (this.isMember(id)) peer.beat();
      else this.peers.delete(id);
    }
  }

  isMember(id: string): boolean {
    return this.table.rows.has(id) || this.peers.get(id)?.best !== undefined;
  }

  async call<Output>(process: string, name: string, input: object, timeout: CallTimeout): Promise<Output> {
    const callable = this.peers.get(process)?.best;
    if (!callable) throw noAnswerFrom(process);
    return callable.calls.call(name, input, timeout);
  }

  dial(address: string, process: string): Promise<Duplex> {
    return this.#ways.handshake.dial(address, process, this.#closed);
  }

  linkToRole(process: string): Duplex | undefined {
    return this.#ways.roles?.link(this.table.own.id, process);
  }

  adopt(process: string, socket: Duplex): void {
    const link = new ProcessLink(process, socket);
    if (this.#closed.aborted) return link.destroy();
    const peer = this.peer(process);
    const callable = { link, calls: new Calls(link, this.handlers) };
    peer.links.add(callable);
    link.on('silent', () => this.#updateReachable(peer, 'it is silent')).on('heard', () => this.#updateReachable(peer));
    link.on('close', (cause) => {
      peer.links.delete(callable);
      this.#updateReachable(peer, cause?.message ?? 'its link closed');
    });
    this.emit('link', link);
    this.#updateReachable(peer);
  }

  async close(): Promise<void> {
    const links = [...this.peers.values()].flatMap(({ links }) => [...links].map(({ link }) => link));
    for (const link of links) link.end();
    await Promise.allSettled(links.map((link) => once(link, 'close', { signal: AbortSignal.timeout(CLOSE_WAIT_MS) })));
    for (const link of links) link.destroy();
  }

  #updateReachable({ id, isReachable }: Peer, cause?: string): void {
    if (isReachable === this.#reachable.has(id) || this.#closed.aborted) return;
    if (isReachable) this.#reachable.add(id);
    else this.#reachable.delete(id);
    this.log.info({ process: id, cause }, isReachable ? 'Linked to a process' : 'Lost touch with a process');
    this.emit('change');
  }
}
