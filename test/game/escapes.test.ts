// Ways in which a seated client could get out from under its limits.
import { ConnectionWrapper, Game } from 'realmgate';
import { Distribution } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { MessageConnection } from '../../src/admission/index.ts';
import { frame, Inbox, joinIo, joinTcp, tcp } from '../support/clients.ts';
import { plugin, startGate } from '../support/gate.ts';

test('a socket that resumes the session that it is carrying leaves no seat behind', async () => {
  const gate = await startGate({ limits: { resume_seconds: 0.2 } });
  const client = await joinIo(gate, { resumable: true });
  void client.join({ ticket: client.answer.ticket, received: 0 });
  await client.events('disconnect').next();
  await expect.poll(gate.count).toBe(0);
});

test('a session that is paused for sending too fast is still paused after it resumes', async () => {
  const heard = new Inbox();
  const gate = await startGate({
    limits: { bytes_per_second: 100 },
    plugins: [plugin(({ use }) => use(Game).onServerFrame(heard.push))],
  });
  const burst = frame(Buffer.alloc(20_000), { distribution: Distribution.server });
  const { ticket, port, send } = await joinTcp(gate, { resumable: true });
  send(burst);
  await heard.next();
  for (let round = 0; round < 3; round++) {
    const again = await tcp(port);
    again.send(Buffer.concat([Buffer.from(`${ticket} 0\n`), burst]));
    expect(await again.line()).toBe(`OK 1 ${burst.length}`);
  }
  expect(heard.all).toHaveLength(1);
});

test('a small frame that waits for a slow reader does not keep the large chunk that it came in', async () => {
  const written = new Inbox();
  class Behind extends ConnectionWrapper {
    get backlog() {
      return 1;
    }
    write = written.push;
  }
  const gate = await startGate({ plugins: [plugin(({ use }) => use(Game).wrap((inner) => new Behind(inner)))] });
  const ping = frame('', { tag: 255, subject: 3 });
  (await joinIo(gate)).send(Buffer.concat([ping, frame(Buffer.alloc(60_000), { distribution: Distribution.server })]));
  expect((await written.next()).buffer.byteLength).toBe(ping.length);
});

test('nor does a small message that waits out a pause', async () => {
  const heard = new Inbox();
  const connection = Object.assign(new MessageConnection(1000), { receiver: { receive: heard.push } });
  connection.pause(1);
  connection.receive(Buffer.alloc(60_000).subarray(0, 10));
  await heard.next();
  expect(heard.all.map(({ buffer }) => buffer.byteLength)).toEqual([10]);
});
