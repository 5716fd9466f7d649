import { heldLimitOf, UNAVAILABLE, type Application, type Door } from '../../admission/index.js';
import type { ChannelRow, Directory } from '../../directory/index.js';
import type { Link } from '../link/link.js';
import type { Mesh } from '../mesh.js';
import type { BridgeLimits } from '../settings.js';
import { BridgedConnection, BridgeEnd } from './bridged-connection.js';

/** What a gateway sends with each call of a door, beside the channel's id. */
export interface DoorCalls {
  admit: { application: Application };
  wait: { ticket: string };
  attach: { ticket: string; number: number; transport: string; received?: number };
  release: { ticket: string; evenIfHeld?: boolean };
}

/** Lets other processes call the doors of this one's channels. */
export function openFarDoor(mesh: Mesh, local: Door, directory: Directory, limits: BridgeLimits): void {
  const bridges = new WeakMap<Link, BridgeEnd>();
  mesh.on('link', (link) => bridges.set(link, new BridgeEnd(link)));

  function respond<Name extends keyof DoorCalls>(
    name: Name,
    run: (channel: ChannelRow, input: DoorCalls[Name], link: Link) => unknown,
  ): void {
    mesh.responders.set(name, (input: DoorCalls[Name] & { channel: string }, link) => {
      const channel = directory.channel(input.channel);
      return channel ? run(channel, input, link) : UNAVAILABLE;
    });
  }

  respond('admit', async (channel, { application }, link) => {
    const grant = await local.admit(channel, application);
    if (grant.status && grant.ticket !== undefined && link.isClosed) local.release(channel, grant.ticket);
    return grant;
  });
  respond('wait', (channel, { ticket }) => local.wait(channel, ticket));
  respond('release', (channel, { ticket, evenIfHeld }) => local.release(channel, ticket, evenIfHeld));
  respond('attach', async (channel, { ticket, number, transport, received }, link) => {
    const bridge = bridges.get(link);
    if (!bridge) return UNAVAILABLE;
    const connection = new BridgedConnection(bridge, number, transport, heldLimitOf(limits));
    const refusal = await local.attach(channel, ticket, connection, received);
    if (refusal) connection.close();
    return refusal;
  });
}
