import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { createRealmgate } from 'realmgate';

export const TOKEN = 'a-token-for-tests';

export const channel = (id, extra = {}) => ({ id, host: 'Aurora', ip: '127.0.0.1', port: 0, relay: true, ...extra });

/** A plugin whose `init` is this function of the context. */
export const plugin = (init, name = 'test') => ({ name, modules: [(context) => ({ init: () => init(context) })] });

/** A Realmgate on free ports and the memory store, stopped after the test. By default it has the channel `one`. */
export function createGate(config = {}) {
  const logs = [];
  const logger = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const defaults = { listen: { port: 0 }, store: 'memory', channels: [channel('one')] };
  const gate = createRealmgate({ ...defaults, ...config }, { logger, adminToken: TOKEN });
  onTestFinished(() => gate.stop());

  async function http(method, path, body, headers) {
    const response = await fetch(gate.url + path, { method, headers, body: body && JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  }
  const row = async (id) => (await gate.admin.listChannels()).find((one) => one.id === id);
  return Object.assign(gate, {
    logs,
    http,
    row,
    rest: (method, path, body) => http(method, path, body, { authorization: `Bearer ${TOKEN}` }),
    list: async () => (await http('GET', '/lobby/servers')).body,
    ticket: async (request = {}, headers) =>
      (await http('POST', '/lobby/tickets', { channel: 'one', ...request }, headers)).body,
    count: async (id = 'one') => (await row(id)).connections,
  });
}

export async function startGate(config) {
  const gate = createGate(config);
  await gate.start();
  return gate;
}
