import {
  UNAVAILABLE,
  type Application,
  type Connection,
  type SeatProvider,
  type Grant,
} from '../../admission/index.js';
import type { ChannelRow, Directory } from '../../directory/index.js';
import { Pacer } from '../../net/index.js';
import { defineService } from '../../plugins/index.js';
import type { Refusal } from '../../wire/index.js';
import type { CallTimeout } from '../link/calls.js';
import type { ProcessLink } from '../link/link.js';
import type { Mesh } from '../mesh.js';
import type { CallableLink } from '../peer.js';
import type { BridgeLimits } from '../settings.js';
import { GatewayBridge } from './gateway-bridge.js';
import type { SeatCalls } from './serve-seats.js';

/** Only a backstop: the owner has deadlines for its checks, and a call fails sooner if the owner goes silent. */
const JOINING: CallTimeout = { seconds: 300 };
/** A place in a queue outlasts a pause of its owner, as a session does. */
const QUEUEING: CallTimeout = { ...JOINING, throughSilence: true };

/** For the program of a worker, which outlasts the clients that it bridges if it can. */
export const Bridges = defineService<{ readonly clients: number }>('realmgate.bridges');

/** Asks other processes for seats in their channels. A client that is seated there is bridged over the link. */
export class RemoteSeats implements SeatProvider {
  readonly #mesh: Mesh;
  readonly #bridges = new Map<ProcessLink, GatewayBridge>();

  constructor(mesh: Mesh, limits: BridgeLimits) {
    this.#mesh = mesh;
    const pacer = new Pacer();
    mesh.on('link', (link) => {
      const bridge = new GatewayBridge(link, limits, pacer);
      this.#bridges.set(link, bridge);
      link.on('close', () => void this.#onLinkClosed(bridge));
    });
  }

  /** How many clients play through this process. */
  get clients(): number {
    return [...this.#bridges.values()].reduce((sum, { clients }) => sum + clients.size, 0);
  }

  reserve(channel: ChannelRow, application: Application): Promise<Grant | Refusal> {
    return this.#call(channel, 'reserve', { application });
  }

  wait(channel: ChannelRow, ticket: string): Promise<Grant | Refusal> {
    return this.#call(channel, 'wait', { ticket }, QUEUEING);
  }

  release(channel: ChannelRow, ticket: string, evenIfHeld?: boolean): void {
    void this.#call(channel, 'release', { ticket, evenIfHeld }, QUEUEING);
  }

  async attach(channel: ChannelRow, ticket: string, connection: Connection, received?: number) {
    const link = this.#linkTo(channel)?.link;
    const client = link && this.#bridges.get(link)?.add(channel, connection);
    if (!client) return UNAVAILABLE;
    const { number } = client;
    const { transport, gatewayUrl } = connection;
    const input = { ticket, number, transport, gatewayUrl, received };
    const refusal = await this.#call<'attach', undefined>(channel, 'attach', input);
    if (client.welcome) return undefined;
    // The owner may yet seat it, if it was only slow.
    client.ended('dropped');
    return refusal ?? UNAVAILABLE;
  }

  /** Ends the sessions of an owner that has been replaced. It may never say so itself. */
  follow(directory: Directory): void {
    for (const { link, clients } of this.#bridges.values()) {
      if (!link.isSilent) continue;
      for (const client of clients.values()) {
        if (directory.channel(client.channel.id)?.owner !== link.process)
          client.closeWithNotice('unavailable', 'This channel has moved to another server.');
      }
    }
  }

  #linkTo({ owner }: ChannelRow): CallableLink | undefined {
    return owner === null ? undefined : this.#mesh.peers.get(owner)?.best;
  }

  async #call<Name extends keyof SeatCalls, Output = Grant>(
    channel: ChannelRow,
    name: Name,
    input: SeatCalls[Name],
    timeout = JOINING,
  ): Promise<Output | Refusal> {
    const answer = this.#linkTo(channel)?.calls.call<Output>(name, { ...input, channel: channel.id }, timeout);
    return answer ? answer.catch(() => UNAVAILABLE) : UNAVAILABLE;
  }

  /** If only the link broke, the owner holds the resumable sessions, and a cut tells their clients to resume. */
  async #onLinkClosed({ link, clients }: GatewayBridge): Promise<void> {
    this.#bridges.delete(link);
    const lost = ['unavailable', "This channel's server does not answer."] as const;
    for (const client of clients.values()) if (client.welcome?.ticket === undefined) client.closeWithNotice(...lost);
    if (clients.size === 0) return;
    const owner = this.#mesh.peer(link.process);
    await owner.connect();
    for (const client of clients.values()) {
      if (owner.isReachable) client.destroy();
      else client.closeWithNotice(...lost);
    }
  }
}
