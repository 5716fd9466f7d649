import type { Connection } from '../admission/index.js';
import { PacketIndex, type Packet } from '../packets/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import { messageOf, RealmgateError, type CloseReason } from '../wire/index.js';
import type { Channel, Session } from './game.js';
import type { Protocol } from './protocols/protocol.js';
import type { LiveSession } from './session.js';

type Handler<Value> = (value: Value, session: Session) => unknown;

/** What plugins have hooked into the game. */
export class Handlers {
  readonly frameHooks = new Set<Handler<Uint8Array>>();
  readonly serverFrames = new Set<Handler<Uint8Array>>();
  readonly lines = new Set<Handler<string>>();
  readonly joins = new Set<{ plugin: string; run: (session: Session) => unknown }>();
  readonly leaves = new Set<{ plugin: string; run: (session: Session, reason: CloseReason) => unknown }>();
  readonly wrappers = new Set<(connection: Connection, channel: Channel) => Connection | undefined>();
  readonly #index = new PacketIndex();
  readonly #byPacket = new Map<Packet, Set<Handler<unknown>>>();
  readonly #warn: ThrottledLog;

  constructor(warn: ThrottledLog) {
    this.#warn = warn;
  }

  add<Out>(packet: Packet<never, Out>, handler: Handler<Out>): () => void;
  add(packet: Packet, handler: Handler<unknown>): () => void {
    if (packet.sentBy === 'server') {
      throw new RealmgateError('plugin', `${packet.name} is sentBy: 'server', so no client sends it to be handled.`);
    }
    this.#index.add(packet);
    const handlers = this.#byPacket.get(packet) ?? new Set();
    this.#byPacket.set(packet, handlers.add(handler));
    return () => {
      if (!handlers.delete(handler) || handlers.size > 0) return;
      this.#byPacket.delete(packet);
      this.#index.delete(packet);
    };
  }

  /** Runs the `onJoin` hooks, until one of them ends the session. */
  join(session: LiveSession): void {
    for (const { plugin, run } of this.joins) {
      if (session.hasEnded) return;
      session.joinedPlugins?.push(plugin);
      session.waitFor(run(session));
    }
    session.joinedPlugins = undefined;
  }

  /** Runs the `onLeave` hooks, except those of a plugin whose `onJoin` the session never reached. */
  leave(session: LiveSession, reason: CloseReason): void {
    const joined = session.joinedPlugins;
    const missed = joined && [...this.joins].flatMap(({ plugin }) => (joined.includes(plugin) ? [] : plugin));
    for (const { plugin, run } of this.leaves) if (!missed?.includes(plugin)) run(session, reason);
  }

  /** Whether every frame hook lets this frame pass. */
  allow(frame: Uint8Array, session: Session): boolean {
    if (this.frameHooks.size > 0) for (const hook of this.frameHooks) if (hook(frame, session) === false) return false;
    return true;
  }

  /** Hands a frame for the server to its handlers. One that cannot be read is dropped. */
  handle(frame: Uint8Array, session: LiveSession, protocol: Protocol): void {
    for (const handler of this.serverFrames) session.waitFor(handler(frame, session));
    try {
      const line = this.lines.size > 0 ? protocol.line?.(frame) : undefined;
      if (line !== undefined) for (const handler of this.lines) session.waitFor(handler(line, session));
      this.#handlePacket(frame, session, protocol.framing.name);
    } catch (error) {
      this.#warn(
        { channel: session.channel.id, session: session.key, cause: messageOf(error) },
        'Dropped an unreadable frame',
      );
    }
  }

  /** The first packet that fits wins. Two plugins may each have loaded their own copy of it, so go by its name. */
  #handlePacket(frame: Uint8Array, session: LiveSession, framing: string): void {
    const candidates = this.#index.candidates(framing, frame);
    let winner: string | undefined;
    for (const packet of candidates) {
      const value = (winner ?? packet.name) === packet.name ? packet.tryDecode(frame) : undefined;
      if (value === undefined) continue;
      winner = packet.name;
      for (const handler of this.#byPacket.get(packet) ?? []) session.waitFor(handler(value, session));
    }
    // Decoding again throws the reason.
    if (winner === undefined) candidates[0]?.decode(frame);
  }
}
