import { Agent } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { auth, tokenOf } from '../players/support.ts';
import { asOperator, ask, seatTwo, silentSockets, startCommand } from './support.ts';

const LIMIT = 200;

/** Takes every descriptor that the server has left, until the function that it gives is called. */
async function exhaust(port) {
  const open = silentSockets(port, 2 * LIMIT);
  await expect.poll(open).toBeLessThan(LIMIT);
  return open.end;
}

test.each(['gateway', 'game'])(
  'with no file descriptor left by the %s port, all that is connected goes on',
  async (which) => {
    const gate = await startCommand({ auth, limits: { handshake_seconds: 600 } }, `ulimit -n ${LIMIT}`);
    const tokens = async (...ids) => Promise.all(ids.map(async (id) => ({ token: await tokenOf(id) })));
    const expectPlay = await seatTwo(gate, await tokens('ann', 'bob'));
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    onTestFinished(() => agent.destroy());
    const operator = (method, path, body) => ask(gate.url, method, path, { body, headers: asOperator, agent });
    await operator('GET', '/healthz');

    const release = await exhaust(which === 'game' ? expectPlay.players[1].port : new URL(gate.url).port);
    await expect(ask(gate.url, 'GET', '/healthz')).rejects.toThrow();
    await expectPlay();
    expect(await operator('PATCH', '/admin/channels/one', { max_connections: 9 })).toMatchObject({ status: 200 });
    // These may need files, and a first use that fails must not spoil the next.
    const paths = ['/metrics', '/openapi.json', '/dashboard/', '/inspector/'];
    for (const path of paths) await operator('GET', path);
    await expect.poll(() => gate.running.output).toContain('file descriptors');

    release();
    await expect.poll(() => gate.rest('GET', '/readyz')).toMatchObject({ status: 200 });
    for (const path of paths) expect({ path, ...(await gate.rest('GET', path)) }).toMatchObject({ path, status: 200 });
    await (
      await seatTwo(gate, await tokens('cat', 'dan'))
    )();
    await expectPlay();
    expect(gate.running.output.split('\n').length).toBeLessThan(40);
  },
);
