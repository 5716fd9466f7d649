import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

/** One address for a server and for those that replace it. A port that is let go of may be taken by another test. */
export async function steadyPort() {
  let port;
  const server = createServer((client) => {
    if (port) pipeline(client, connect(port, '127.0.0.1'), client, () => {});
    else client.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    leadTo(gate) {
      port = Number(new URL(gate.url).port);
      gate.on('stop', () => (port = undefined));
    },
  };
}
