import { onTestFinished } from 'vitest';
import { createRealmgate, Entities, Game, readConfig } from 'realmgate';
import { Enter, Said, Walker } from '../../examples/demo/world.js';
import { clientOf } from '../client/support.js';
import { Inbox } from '../support/clients.js';

/** The example world on free ports, with its data in this folder. `keys` changes channels, by their ids. */
export async function startWorld(data, keys = {}) {
  const config = readConfig('examples/realmgate.yaml');
  const channels = config.channels.map((channel) => ({ ...channel, port: 0, ...keys[channel.id] }));
  const gate = createRealmgate({ ...config, data, channels, listen: { port: 0 }, log_level: 'silent' });
  onTestFinished(() => gate.stop());
  await gate.start();
  return gate;
}

/** The server's entities in the first channel. */
export const meadowOf = (gate) => gate.use(Entities).of(gate.use(Game).channels.get('aurora-1'));

/** A Node client in the meadow, once it has its walker. */
export async function walkIn(gate, name = 'Watcher', { channel = 'aurora-1', token, ...options } = {}) {
  const client = Object.assign(clientOf(gate.url, { transport: 'tcp', ...options }), { said: new Inbox() });
  client.on(Said, client.said.push);
  await client.join({ channel, token });
  await client.call(Enter, { name });
  await new Promise((enter) => client.entities.on(Walker, { enter }));
  return client;
}

/** Picks a channel on the demo's page under a name, and waits for the game. */
export async function play(page, name, channel = 'aurora-1') {
  await page.fill('#name', name);
  await page.click(`#channel-${channel}`);
  await page.locator('#scores li', { hasText: name }).waitFor();
  return page;
}

export const enter = async (open, gate, name, options) => play(await open(`${gate.url}/demo/`, options), name);
