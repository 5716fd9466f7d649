import { once } from 'node:events';
import { Http } from 'realmgate';
import { expect, test, vi } from 'vitest';
import { Inbox, tcp } from '../support/clients.ts';
import { createGate, plugin } from '../support/gate.ts';

test.each([
  ['a request', ''],
  ['an upgrade', 'connection: upgrade\r\nupgrade: anything\r\n'],
])(
  '%s whose client leaves while it waits for the start reaches nobody, who would wait in vain for its end',
  async (_, headers) => {
    const serve = vi.fn();
    const [urls, finishStart] = [new Inbox(), new Inbox()];
    const slow = plugin(({ use }) => {
      use(Http).mount('/stream', { request: serve, upgrade: serve });
      urls.push(use(Http).url);
      return finishStart.next();
    });
    const started = createGate({ plugins: [slow] }).start();
    const url = await urls.next();

    const { socket } = await tcp(Number(new URL(url).port));
    const closed = once(socket, 'close');
    await new Promise((resolve) => socket.end(`GET /stream HTTP/1.1\r\nhost: localhost\r\n${headers}\r\n`, resolve));
    // By its answer, the server has read the end of the first connection.
    await fetch(`${url}/healthz`);
    finishStart.push();
    await started;
    await closed;
    expect(serve).not.toHaveBeenCalled();
  },
);
