import { ConnectionWrapper, Game } from 'realmgate';
import { Distribution } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { frame, Inbox, joinTcp, textOf } from '../support/clients.ts';
import { plugin, startGate } from '../support/gate.ts';

/** `pauses` has each time that the server stops reading a client. */
async function startRoom(size, handle, limits = {}) {
  const pauses = new Inbox();
  class Watching extends ConnectionWrapper {
    pause(milliseconds) {
      pauses.push(milliseconds);
      super.pause(milliseconds);
    }
  }
  const watching = plugin(({ use }) => {
    use(Game).wrap((connection) => new Watching(connection));
    if (handle) use(Game).onServerFrame(handle);
  });
  const gate = await startGate({ plugins: [watching], limits });
  const [sender, ...others] = await Promise.all(Array.from({ length: size }, () => joinTcp(gate)));
  async function send(count, bytes, header) {
    sender.send(Buffer.concat(Array(count).fill(frame(Buffer.alloc(bytes), header))));
  }
  return { pauses, send, sender, listener: others[0] };
}

const toServer = { distribution: Distribution.server };
const broadcast = (bytes, session) => session.channel.broadcastFrame(bytes);

test.each([
  ['relayed frames of 250 bytes', 250, undefined, undefined],
  ['tiny relayed frames', 0, undefined, undefined],
  ['frames that a handler broadcasts', 250, toServer, broadcast],
])(
  'a sender of %s within its own limits is slowed down for what the room receives',
  async (_, bytes, header, handle) => {
    const { pauses, send } = await startRoom(40, handle);
    await send(1500, bytes, header);
    expect(await pauses.next()).toBeGreaterThan(0);
  },
);

test.each([
  ['16 KiB 20 times in a room of 8', 8, 20, 16_384],
  ['32 bytes 60 times in a room of 200', 200, 60, 32],
])("a second's worth of honest play is not: %s", async (_, size, count, bytes) => {
  const { pauses, send, listener } = await startRoom(size);
  await send(count, bytes);
  await expect.poll(() => listener.frames.all.length).toBe(count);
  expect(pauses.all).toEqual([]);
});

test('past relay_bytes_per_second the sender waits until its debt is paid, and the others play on', async () => {
  const { pauses, send, sender, listener } = await startRoom(3, undefined, { relay_bytes_per_second: 10 });
  await send(1, 1000 - 128 - frame('').length);
  // Two receivers cost 2,000 bytes, of which the burst covers 10.
  expect(await pauses.next()).toBeCloseTo(199_000);
  await send(1, 1);
  listener.send(frame('still here'));
  await sender.frames.next((bytes) => textOf(bytes) === 'still here');
  expect(listener.frames.all.filter((bytes) => textOf(bytes) === '\0')).toEqual([]);
});

test('a client is not charged for how much a handler chooses to send', async () => {
  const level = frame(Buffer.alloc(200_000));
  const { pauses, send, listener } = await startRoom(40, (_, session) => session.channel.broadcastFrame(level));
  await send(1, 1, toServer);
  await listener.frames.next();
  expect(pauses.all).toEqual([]);
});
