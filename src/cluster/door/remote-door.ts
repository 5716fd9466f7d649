import { UNAVAILABLE, type Application, type Connection, type Door, type Grant } from '../../admission/index.js';
import type { ChannelRow, Directory } from '../../directory/index.js';
import { Pacer } from '../../net/index.js';
import type { Refusal } from '../../wire/index.js';
import type { Patience } from '../link/calls.js';
import type { Link } from '../link/link.js';
import type { Mesh } from '../mesh.js';
import type { Route } from '../peer.js';
import type { BridgeLimits } from '../settings.js';
import { Bridge } from './bridge.js';
import type { DoorCalls } from './far-door.js';

/** Only a backstop: the owner has deadlines for its checks, and a call fails sooner if the owner goes silent. */
const JOINING: Patience = { seconds: 300 };
/** A place in a queue outlasts a pause of its owner, as a session does. */
const QUEUEING: Patience = { ...JOINING, throughSilence: true };

/** The door to the channels of other processes. */
export class RemoteDoor implements Door {
  readonly #mesh: Mesh;
  readonly #bridges = new Map<Link, Bridge>();

  constructor(mesh: Mesh, limits: BridgeLimits) {
    this.#mesh = mesh;
    const pacer = new Pacer();
    mesh.on('link', (link) => {
      const bridge = new Bridge(link, limits, pacer);
      this.#bridges.set(link, bridge);
      link.on('close', () => void this.#collapse(bridge));
    });
  }

  admit(channel: ChannelRow, application: Application): Promise<Grant | Refusal> {
    return this.#call(channel, 'admit', { application });
  }

  wait(channel: ChannelRow, ticket: string): Promise<Grant | Refusal> {
    return this.#call(channel, 'wait', { ticket }, QUEUEING);
  }

  release(channel: ChannelRow, ticket: string, evenIfHeld?: boolean): void {
    void this.#call(channel, 'release', { ticket, evenIfHeld }, QUEUEING);
  }

  async attach(channel: ChannelRow, ticket: string, connection: Connection, received?: number) {
    const link = this.#routeTo(channel)?.link;
    const crossing = link && this.#bridges.get(link)?.add(channel, connection);
    if (!crossing) return UNAVAILABLE;
    const { number } = crossing;
    const input = { ticket, number, transport: connection.transport, received };
    const refusal = await this.#call<'attach', undefined>(channel, 'attach', input);
    if (crossing.welcome) return undefined;
    // The owner may yet seat it, if it was only slow.
    crossing.ended(received === undefined ? 'left' : 'dropped');
    return refusal ?? UNAVAILABLE;
  }

  /** Ends the sessions of an owner that has been replaced. It may never say so itself. */
  follow(directory: Directory): void {
    for (const { link, crossings } of this.#bridges.values()) {
      if (!link.isSilent) continue;
      for (const crossing of crossings.values()) {
        if (directory.channel(crossing.channel.id)?.owner !== link.process)
          crossing.abandon('unavailable', 'This channel has moved to another server.');
      }
    }
  }

  #routeTo({ owner }: ChannelRow): Route | undefined {
    return owner === null ? undefined : this.#mesh.peers.get(owner)?.route;
  }

  async #call<Name extends keyof DoorCalls, Output = Grant>(
    channel: ChannelRow,
    name: Name,
    input: DoorCalls[Name],
    patience = JOINING,
  ): Promise<Output | Refusal> {
    const answer = this.#routeTo(channel)?.calls.call<Output>(name, { ...input, channel: channel.id }, patience);
    return answer ? answer.catch(() => UNAVAILABLE) : UNAVAILABLE;
  }

  /** If only the link broke, the owner holds the resumable sessions, and a cut tells their clients to resume. */
  async #collapse({ link, crossings }: Bridge): Promise<void> {
    this.#bridges.delete(link);
    const lost = ['unavailable', "This channel's server does not answer."] as const;
    for (const crossing of crossings.values()) if (crossing.welcome?.ticket === undefined) crossing.abandon(...lost);
    if (crossings.size === 0) return;
    const owner = this.#mesh.peer(link.process);
    await owner.connect();
    for (const crossing of crossings.values()) {
      if (owner.isReachable) crossing.destroy();
      else crossing.abandon(...lost);
    }
  }
}
