import { randomInt } from 'node:crypto';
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

/**
 * Two ports that stay free while their server is down. They lie below those that the system hands out, and a listener
 * on the port before them keeps other tests away.
 */
export async function reservePorts() {
  const base = 3 * randomInt(4000, 8000);
  const listeners = [];
  try {
    for (const port of [base, base + 1, base + 2]) {
      listeners.push(createServer().listen(port, '127.0.0.1').unref());
      await once(listeners.at(-1), 'listening');
    }
    const guard = listeners.shift();
    return { ports: [base + 1, base + 2], release: () => guard.close() };
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
    return reservePorts();
  } finally {
    for (const listener of listeners) listener.close();
  }
}
