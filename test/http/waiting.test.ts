import { once } from 'node:events';
import { Http } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Turnstile } from '../../src/net/index.ts';
import { tcp } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';

test.each([
  ['a request', ''],
  ['an upgrade', 'connection: upgrade\r\nupgrade: anything\r\n'],
])('%s whose client leaves while it waits reaches nobody, who would wait in vain for its end', async (_, headers) => {
  const gate = await startGate();
  const serve = vi.fn();
  gate.use(Http).mount('/stream', { request: serve, upgrade: serve });
  let letThrough;
  const round = new Promise((resolve) => (letThrough = resolve));
  const wait = vi.spyOn(Turnstile.prototype, 'wait').mockReturnValueOnce(round);
  onTestFinished(() => wait.mockRestore());

  const { socket } = await tcp(Number(new URL(gate.url).port));
  const closed = once(socket, 'close');
  await new Promise((resolve) => socket.end(`GET /stream HTTP/1.1\r\nhost: localhost\r\n${headers}\r\n`, resolve));
  await expect.poll(() => wait).toHaveBeenCalled();
  // By its answer, the server has read the end of the first connection.
  await gate.list();
  letThrough();
  await round;
  expect(serve).not.toHaveBeenCalled();
  await closed;
});
