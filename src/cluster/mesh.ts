import { EventEmitter, once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import { Calls, noAnswerFrom, type Patience, type Responder } from './link/calls.js';
import type { Handshake } from './link/handshake.js';
import { Link } from './link/link.js';
import { Peer, type Neighbourhood } from './peer.js';
import type { Roster } from './roster.js';

/** How long the other ends get to read the last of what they were sent. */
const FAREWELL_MS = 500;

/** This process's links to all the others. One link serves both ways, so it is enough that either end can dial. */
export class Mesh extends EventEmitter<{ link: [Link]; change: [] }> implements Neighbourhood {
  readonly peers = new Map<string, Peer>();
  readonly responders = new Map<string, Responder>();
  readonly roster: Roster;
  readonly log: Logger;
  readonly #handshake: Handshake;
  readonly #closed: AbortSignal;
  readonly #reachable = new Set<string>();

  constructor(roster: Roster, handshake: Handshake, log: Logger, closed: AbortSignal) {
    super();
    this.roster = roster;
    this.log = log;
    this.#handshake = handshake;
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
    return Promise.all([...this.roster.rows.keys()].map((id) => this.peer(id).connect()));
  }

  beat(): void {
    this.roster.keepLease();
    for (const id of this.roster.rows.keys()) this.peer(id);
    for (const [id, peer] of this.peers) {
      if (this.isMember(id)) peer.beat();
      else this.peers.delete(id);
    }
  }

  isMember(id: string): boolean {
    return this.roster.rows.has(id) || this.peers.get(id)?.route !== undefined;
  }

  async call<Output>(process: string, name: string, input: object, patience: Patience): Promise<Output> {
    const route = this.peers.get(process)?.route;
    if (!route) throw noAnswerFrom(process);
    return route.calls.call(name, input, patience);
  }

  dial(address: string, process: string): Promise<Duplex> {
    return this.#handshake.dial(address, process, this.#closed);
  }

  adopt(process: string, socket: Duplex): void {
    const link = new Link(process, socket);
    if (this.#closed.aborted) return link.destroy();
    const peer = this.peer(process);
    const route = { link, calls: new Calls(link, this.responders) };
    peer.routes.add(route);
    link.on('silent', () => this.#reconsider(peer, 'it is silent')).on('heard', () => this.#reconsider(peer));
    link.on('close', (cause) => {
      peer.routes.delete(route);
      this.#reconsider(peer, cause?.message ?? 'its link closed');
    });
    this.emit('link', link);
    this.#reconsider(peer);
  }

  async close(): Promise<void> {
    const links = [...this.peers.values()].flatMap(({ routes }) => [...routes].map(({ link }) => link));
    for (const link of links) link.end();
    await Promise.allSettled(links.map((link) => once(link, 'close', { signal: AbortSignal.timeout(FAREWELL_MS) })));
    for (const link of links) link.destroy();
  }

  #reconsider({ id, isReachable }: Peer, cause?: string): void {
    if (isReachable === this.#reachable.has(id) || this.#closed.aborted) return;
    if (isReachable) this.#reachable.add(id);
    else this.#reachable.delete(id);
    this.log.info({ process: id, cause }, isReachable ? 'Linked to a process' : 'Lost touch with a process');
    this.emit('change');
  }
}
