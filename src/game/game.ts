import type { z } from 'zod';
import type { Connection, Identity } from '../admission/index.js';
import type { Call, Entity, EntityType, Packet } from '../packets/index.js';
import { defineService } from '../plugins/index.js';
import type { CloseReason, JoinRequest, Notice, Refusal } from '../wire/index.js';
import type { ProtocolFactory } from './protocols/protocol.js';
import type { channelConfig } from './settings.js';

/** A seated client. */
export interface Session {
  /** Its number in its channel: the lowest that was free, from 1. */
  readonly id: number;
  /** Its id in admin operations, which is never reused. */
  readonly key: string;
  readonly channel: Channel;
  /** The client's IP address. */
  readonly address: string;
  readonly transport: string;
  /** What the client sent to join. */
  readonly request: JoinRequest;
  /** Who the client is, if it joined with a token or has logged in since. */
  readonly identity: Identity | undefined;
  /** The ticket of its pass, by which `enter` hooks know it. It is a secret. */
  readonly ticket: string;
  /** When it joined, in milliseconds since 1970. */
  readonly since: number;
  readonly hasEnded: boolean;
  /** Its connection has dropped, and it may yet resume. */
  readonly isHeld: boolean;
  /** It is held, or its link is not keeping up. Skip what a later packet will make out of date. */
  readonly isBehind: boolean;
  /**
   * @internal The moment of its channel's entities that its client last said it was drawing. It is a claim, which
   * `rewind` bounds.
   */
  readonly drawnTime: number | undefined;
  /** @internal Someone is watching its frames through `trace`. */
  readonly isTraced: boolean;
  /** Nothing is relayed to or from it, and no broadcast reaches it. */
  readonly isRestricted: boolean;
  /** Sends a packet to this client. */
  send<In>(packet: Packet<In>, value: NoInfer<In>): void;
  /** Sends whole frames as they are. */
  sendFrame(frame: Uint8Array): void;
  /** The same with no copy, for bytes that nobody will change afterwards. */
  post(frame: Uint8Array): void;
  /** Sends one of Realmgate's own messages, such as an announcement. */
  notify(notice: Notice): void;
  /** Adds it to a group of its channel, which a broadcast can name. */
  join(group: string): void;
  /** Takes it out of a group. */
  leave(group: string): void;
  /** Ends its restriction, if it has one, and records who it turned out to be. */
  letIn(identity?: Identity): void;
  /**
   * Sends it to another channel, with no new login. After a refusal it stays. Otherwise a seat waits there, and this
   * session ends within two seconds, once the packets that were on their way have been answered.
   */
  transfer(channel: string): Promise<Refusal | undefined>;
  /** Tells it why, and ends it. */
  close(reason?: CloseReason, message?: string): void;
  /** Shows each frame that it sends or is sent, until the returned function is called. */
  trace(watcher: (direction: 'in' | 'out', frame: Uint8Array) => void): () => void;
}

export interface Audience {
  /** Only the members of this group. */
  group?: string;
  except?: Session;
}

/** A channel that this process runs. */
export interface Channel {
  readonly id: string;
  readonly host: string;
  /** The TCP port that clients are told. */
  readonly port: number;
  /** The names of the framings that it reads and writes. */
  readonly framings: { in: string; out: string };
  /** Its sessions by their numbers, held ones too. */
  readonly sessions: ReadonlyMap<number, Session>;
  /** The sessions that have joined a group. */
  members(group: string): ReadonlySet<Session>;
  /** Sends a packet to every session, or to the `audience`. It is encoded only once. */
  broadcast<In>(packet: Packet<In>, value: NoInfer<In>, audience?: Audience): void;
  /** The same for whole frames. */
  broadcastFrame(frame: Uint8Array, audience?: Audience): void;
  /** Gives a packet's frame as a broadcast here would send it. */
  encode<In>(packet: Packet<In>, value: NoInfer<In>): Uint8Array;
  /** Writes what is queued for its sessions now. A busy channel otherwise gathers it for a few milliseconds. */
  flush(): void;
  /** Runs `send` and then flushes, which spares the channel a timer for what `send` queues. */
  batch(send: () => void): void;
  /** Ends its sessions and takes it off the list. */
  close(message?: string): Promise<void>;
}

/** Totals since the start. */
export interface Traffic {
  framesIn: number;
  bytesIn: number;
  bytesOut: number;
}

/** Answers a call with its reply, or throws a `Declined`. */
export type CallHandler<Request, Reply, Caller> = (request: Request, caller: Caller) => Reply | Promise<Reply>;

/**
 * Runs a handler, and answers the call with what that gives or throws. An error that is no `Declined` is thrown on, so
 * call this under `scope.guard`. It gives a promise if the handler does.
 */
export type Answer<Reply> = (handler: () => Reply | Promise<Reply>) => Promise<void> | undefined;

/** Takes a call, and calls `answer` before it returns or before its promise settles. */
export type CallReceiver<Request, Reply> = (request: Request, session: Session, answer: Answer<Reply>) => unknown;

type Off = () => void;

/** The game core. What a plugin adds here goes when it unloads, or sooner through the function that it gets back. */
export interface Game {
  /** Handles a packet that a client sends to the server. */
  on<Out>(packet: Packet<never, Out>, handler: (value: Out, session: Session) => unknown): Off;
  /** Answers a call. Each call has one handler. */
  on<Request, Reply>(call: Call<never, Request, Reply>, handler: CallHandler<Request, NoInfer<Reply>, Session>): Off;
  /** Takes a call for a service that runs other plugins' handlers when it chooses, as `Players` does. */
  onCall<Request, Reply>(call: Call<never, Request, Reply>, receiver: CallReceiver<Request, NoInfer<Reply>>): Off;
  /** Handles each line, as text without its line end, on channels that read `lines`. */
  onLine(handler: (line: string, session: Session) => unknown): Off;
  /** Handles every frame that a client sends to the server, declared or not. */
  onServerFrame(handler: (frame: Uint8Array, session: Session) => unknown): Off;
  /** Sees every frame before it is relayed or handled. Returning `false`, or throwing, drops it. */
  onFrame(hook: (frame: Uint8Array, session: Session) => boolean | undefined | void): Off;
  /** Runs when a session has begun. A resume begins no new session. */
  onJoin(hook: (session: Session) => unknown): Off;
  /** Runs when a session has ended. After a drop, that is when it can no longer resume. */
  onLeave(hook: (session: Session, reason: CloseReason) => unknown): Off;
  /** Wraps each new connection, as a cipher does. Give the connection back to leave it as it is. */
  wrap(wrapper: (connection: Connection, channel: Channel) => Connection): Off;
  /** Adds a protocol that channels can name. */
  addProtocol(name: string, create: ProtocolFactory): Off;
  /** Makes packets, calls and entity types known that have no handler, for the catalog and so that a `sentBy: 'server'` one is never relayed. */
  declare(...packets: (Packet | Call | EntityType)[]): Off;
  /** Sends a packet to everyone in those of this process's channels that write the packet's framing. */
  broadcast<In>(packet: Packet<In>, value: NoInfer<In>): void;
  /** Gives a function from a channel, a session or an entity to this plugin's value of that name there. It survives a reload. */
  state<T>(name: string, create: () => T): (owner: Channel | Session | Entity) => T;
  /** The channels and rooms of this process, by their ids. */
  readonly channels: ReadonlyMap<string, Channel>;
  /** Opens a channel that lasts until it is closed or the process stops. It takes a configured channel's keys. */
  open(channel: z.input<typeof channelConfig>): Promise<Channel>;
  /** A session of this process, by its `key`. */
  session(key: string): Session | undefined;
  readonly traffic: Readonly<Traffic>;
  /** @internal Sets how the list of sessions learns which player each one plays. */
  setPlayerLookup(idOf: (session: Session) => string | undefined): void;
}

export const Game = defineService<Game>('game');
