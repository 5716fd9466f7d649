import { once } from 'node:events';
import { createServer } from 'node:net';

/** Ports that were free a moment ago, for a server that cannot pick its own. */
export async function freePorts(count = 1) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
