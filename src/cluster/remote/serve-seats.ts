import { heldLimitOf, UNAVAILABLE, type Application, type SeatProvider } from '../../admission/index.js';
import type { ChannelRow, Directory } from '../../directory/index.js';
import type { ProcessLink } from '../link/link.js';
import type { Mesh } from '../mesh.js';
import type { BridgeLimits } from '../settings.js';
import { BridgedConnection, OwnerBridge } from './bridged-connection.js';

/** What a gateway sends with each call of `SeatProvider`, beside the channel's id. */
export interface SeatCalls {
  reserve: { application: Application };
  wait: { ticket: string };
  attach: { ticket: string; number: number; transport: string; gatewayUrl?: string; received?: number };
  release: { ticket: string; evenIfHeld?: boolean };
}

/** Lets other processes reserve seats in this one's channels, and attach their clients to them. */
export function serveSeats(mesh: Mesh, local: SeatProvider, directory: Directory, limits: BridgeLimits): void {
  const bridges = new WeakMap<ProcessLink, OwnerBridge>();
  mesh.on('link', (link) => bridges.set(link, new OwnerBridge(link)));

  function respond<Name extends keyof SeatCalls>(
    name: Name,
    run: (channel: ChannelRow, input: SeatCalls[Name], link: ProcessLink) => unknown,
  ): void {
    mesh.handlers.set(name, (input: SeatCalls[Name] & { channel: string }, link) => {
      const channel = directory.channel(input.channel);
      return channel ? run(channel, input, link) : UNAVAILABLE;
    });
  }

  respond('reserve', async (channel, { application }, link) => {
    const grant = await local.reserve(channel, application);
    if (grant.status && grant.ticket !== undefined && link.isClosed) local.release(channel, grant.ticket);
    return grant;
  });
  respond('wait', (channel, { ticket }) => local.wait(channel, ticket));
  respond('release', (channel, { ticket, evenIfHeld }) => local.release(channel, ticket, evenIfHeld));
  respond('attach', async (channel, { ticket, number, received, ...client }, link) => {
    const bridge = bridges.get(link);
    if (!bridge) return UNAVAILABLE;
    const connection = new BridgedConnection(bridge, number, client, heldLimitOf(limits));
    const refusal = await local.attach(channel, ticket, connection, received);
    if (refusal) connection.close();
    return refusal;
  });
}
