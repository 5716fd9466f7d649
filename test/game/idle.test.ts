import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Distribution } from 'realmgate/packets';
import { frame, joinIo, joinTcp, textOf } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';

/** Node has no getter for this, and keeps it under a symbol. */
const hasNoDelay = (socket) =>
  socket[Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'kSetNoDelay')];

test.each([
  ['TCP', joinTcp],
  ['Socket.IO', joinIo],
])("a small frame on an idle channel waits for no timer and not for Nagle's algorithm, on %s", async (_, join) => {
  const accepted = [];
  const onSocket = ({ socket }) => accepted.push(socket);
  subscribe('net.server.socket', onSocket);
  onTestFinished(() => void unsubscribe('net.server.socket', onSocket));
  const client = await join(await startGate());
  expect(new Set(accepted.map(hasNoDelay))).toEqual(new Set([true]));

  vi.useFakeTimers({ toFake: ['setTimeout', 'setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  client.send(frame('there and back', { distribution: Distribution.all }));
  expect(textOf(await client.frames.next())).toBe('there and back');
});
