import { expect, onTestFinished } from 'vitest';
import { Players } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
import { TestClient } from 'realmgate/testing';
import { listed, service } from '../cluster/service.js';
import { channel, plugin, startGate } from '../support/gate.js';

export const Said = definePacket({ name: 'Said', tag: 1, subject: 1, sentBy: 'server', fields: { text: t.string } });

/** A client's `name` is its player's id. */
const byName = plugin(({ use }) => use(Players).verify(({ request }) => ({ id: request.name })), 'names');

/**
 * The channels `one`, `two` and `tiny`, in one process or in `a` and `b` of a cluster, where `c` has none. In one
 * process, all three names are that process.
 */
export async function startWorld(isCluster, { plugins = [], store, ...rest } = {}) {
  const config = { plugins: [byName, ...plugins], ...rest };
  const [one, ...others] = [channel('one'), channel('two'), channel('tiny', { max_connections: 2 })];
  const { start } = service(store);
  const a = isCluster
    ? await start({ ...config, channels: [one] })
    : await startGate({ ...config, ...(store && { store }), channels: [one, ...others] });
  const b = isCluster ? await start({ ...config, channels: others }) : a;
  const c = isCluster ? await start(config) : a;
  for (const gate of [a, b, c]) await expect.poll(() => listed(gate)).toHaveLength(3);

  async function join(name, id = 'one', transport = 'tcp') {
    const client = new TestClient(c.url, { transport, retrySeconds: 0 });
    onTestFinished(() => client.close());
    await client.join({ channel: id, name });
    await client.flush();
    return client;
  }
  return { a, b, c, join, start: (more) => start({ ...config, ...more }) };
}

export const LAYOUTS = [
  ['one process', false],
  ['a cluster', true],
];

export const arrival = (client, id) => expect.poll(() => client.state === 'seated' && client.seat.channel).toBe(id);
