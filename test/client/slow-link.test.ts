import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startGate } from '../support/gate.js';
import { joined, portOf, Said, sessionIn } from './support.js';

/** A healthy link that passes 16 KiB to the client every 20 ms. Without WebSocket, the client has to poll. */
async function startSlowLink(target, hasWebSocket) {
  const server = createServer((near) => {
    const far = connect(target, '127.0.0.1');
    onTestFinished(() => void (near.destroy(), far.destroy()));
    near.on('error', () => {}).on('close', () => far.destroy());
    near.on('data', (bytes) =>
      !hasWebSocket && bytes.includes('transport=websocket') ? near.destroy() : far.write(bytes),
    );
    void (async () => {
      for await (const bytes of far)
        for (let at = 0; at < bytes.length; at += 16_384) await sleep(20, near.write(bytes.subarray(at, at + 16_384)));
      near.end();
    })().catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test.each([
  ['WebSocket', true, 'socket.io'],
  ['polling', false, 'socket.io'],
  ['plain WebSocket', true, 'websocket'],
])(
  'a packet that takes longer than the timeout to arrive by %s is no dead link',
  async (_, hasWebSocket, transport) => {
    const gate = await startGate({ limits: { send_buffer_bytes: 8_000_000 } });
    const client = await joined(await startSlowLink(portOf(gate), hasWebSocket), { timeoutSeconds: 2, transport });
    const texts = ['x'.repeat(3_000_000), 'after'];
    for (const text of texts) sessionIn(gate).send(Said, { text });
    const outcome = await Promise.race([client.heard.next(({ text }) => text === 'after'), client.seen.closed.next()]);
    expect([outcome.text, client.heard.all[0].text === texts[0]]).toEqual(['after', true]);
    expect(client.seen.state.all).toEqual(['joining', 'seated']);
  },
);
