// Plays test/csharp/fixtures/Player.cs in virtual time. Its sockets are real, but its bytes pass through the test, which
// delays them by its own clock and waits for them at each frame.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { definePacket } from 'realmgate/packets';
import { onTestFinished } from 'vitest';
import { DelayLine } from '../../src/wire/index.ts';
import { run } from '../support/mono.js';

const MARKER = definePacket({ name: 'Marker', tag: 200, subject: 0 }).encode({});
const isPing = (frame) => frame[10] === 255 && frame[11] === 3;

/** Hands on the first line of a stream, and then each DarkRift frame. */
function cut(socket, onLine, onFrame) {
  let held = Buffer.alloc(0);
  let hasLine = false;
  const nextSize = () => (hasLine ? held.length >= 4 && 4 + held.readUInt32LE() : held.indexOf('\n') + 1);
  socket.on('error', () => {});
  socket.on('data', (bytes) => {
    held = Buffer.concat([held, bytes]);
    for (let size; (size = nextSize()) && size <= held.length; hasLine = true) {
      (hasLine ? onFrame : onLine)(held.subarray(0, size));
      held = held.subarray(size);
    }
  });
}

/** Puts a bad link behind the proxy of `startBehindProxy`, and seats the program through it. */
export async function joinInLockstep(program, { url, proxy }, lag) {
  const [up, down] = [new DelayLine(lag), new DelayLine(lag)];
  const [due, sent] = [[], []];
  const { target } = proxy;
  let near;
  let sentBytes = 0;
  const link = createServer({ noDelay: true }, (socket) => {
    near = socket;
    const far = connect({ port: target, host: '127.0.0.1', noDelay: true });
    onTestFinished(() => void [near, far].forEach((one) => one.destroy()));
    const send = (frame) => {
      sentBytes += frame.length;
      if (frame[10] === MARKER[10] || isPing(frame)) return;
      sent.push(frame);
      up.add(() => far.write(frame));
    };
    cut(near, (line) => far.write(line), send);
    cut(
      far,
      (line) => near.write(line),
      (frame) => down.add(() => due.push(frame)),
    );
  });
  await once(link.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void link.close());
  proxy.target = link.address().port;
  const { child, lines, exited } = run(program, [url]);
  const answer = async () => JSON.parse(await Promise.race([lines.next(), exited]));
  const id = await answer();
  proxy.target = target;

  /** Plays one frame of the screen, and gives what the program drew and the frames that it got. */
  async function frame(words) {
    const received = due.splice(0);
    near.write(Buffer.concat([...received, MARKER]));
    child.stdin.write(`${[performance.now(), ...words].join(' ')}\n`);
    const drawn = await answer();
    while (sentBytes < drawn.sent) await once(near, 'data');
    return { ...drawn, received };
  }
  return { id, frame, sent };
}
