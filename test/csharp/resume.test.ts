import { describe, expect, test } from 'vitest';
import { definePacket, Distribution, t } from 'realmgate/packets';
import { sessionIn, startBehindProxy } from '../client/support.js';
import { frame, textOf } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { csharpClient, hasMono, joinCsharp } from '../support/mono.js';
import { countThroughCuts } from './chaos.js';

const echo = (text) => frame(text, { distribution: Distribution.all });
const Said = definePacket({ name: 'Said', header: '21', fields: { text: t.string } });

describe.skipIf(!hasMono)('the C# client on a bad network', () => {
  test.each(['darkrift', 'feather'])('neither loses nor repeats a %s frame', async (framing) => {
    await countThroughCuts(framing, 6, 1);
  });

  test('notices by itself that a link has gone silent, and carries on over another', async () => {
    const { gate, proxy } = await startBehindProxy('tcp');
    const client = await joinCsharp(gate, {}, { timeoutSeconds: 0.5 });
    proxy.swallow();
    await client.send(echo('once'));
    await client.ask('flush');
    expect(client.events.all).toContainEqual({ event: 'state', state: 'Resuming' });
    expect(client.frames.all.map(textOf)).toEqual(['once']);
  });

  test('does so while the game keeps the garbage collector busy', async () => {
    const { gate, proxy } = await startBehindProxy('tcp');
    const client = await joinCsharp(gate, {}, { timeoutSeconds: 1 });
    await client.ask('collect');
    proxy.swallow();
    await client.send(echo('once'));
    await expect.poll(() => client.frames.all.map(textOf)).toEqual(['once']);
    expect(client.events.all).toContainEqual({ event: 'state', state: 'Resuming' });
  });

  test('does so on Feather too, where it also hears notices and skips filler', async () => {
    const { gate, proxy } = await startBehindProxy('tcp', {}, { protocol: 'feather', notice_header: 'fe01' });
    const client = await joinCsharp(gate, {}, { framing: 'feather', noticeHeader: 'FE01', timeoutSeconds: 0.5 });
    proxy.swallow();
    sessionIn(gate).sendFrame(Uint8Array.of(0, 0, ...Said.encode({ text: 'still there' })));
    expect(Said.decode(await client.frames.next())).toEqual({ text: 'still there' });
    await client.ask('leave');
    await client.ask('join', { channel: 'one', resumable: false });
    await gate.admin.kickAll({ message: 'x'.repeat(300) });
    expect(await client.events.next(({ reason }) => reason === 'kicked')).toMatchObject({ message: 'x'.repeat(300) });
  });

  test('takes its seat although the answer to its ticket was lost', async () => {
    const { gate, proxy } = await startBehindProxy('tcp');
    proxy.allowances.push({ down: 0 });
    const client = await csharpClient(gate.url);
    const seat = client.ask('join', { channel: 'one' });
    await expect.poll(() => proxy.swallowed.down).toBeGreaterThan(0);
    proxy.cut();
    expect(await seat).toMatchObject({ session: 1 });
    expect(await gate.count()).toBe(1);
  });

  test('refuses to buffer past its limit, and delivers all that it took', async () => {
    const { gate, proxy } = await startBehindProxy('tcp');
    const client = await joinCsharp(gate, {}, { bufferBytes: 4096 });
    proxy.swallow();
    let taken = 0;
    while ((await client.send(echo('x'.repeat(100)))).code !== 'limit') taken++;
    expect(taken).toBeGreaterThan(30);
    expect(taken).toBeLessThan(37);
    proxy.cut();
    await client.ask('flush');
    expect(client.frames.all).toHaveLength(taken);
  });

  test('stops reading while the game does not poll, and then delivers everything', async () => {
    const gate = await startGate({ limits: { send_buffer_bytes: 2 ** 30 } });
    const client = await joinCsharp(gate, {}, { inboxBytes: 1000 });
    await client.ask('freeze');
    for (let n = 0; n < 300; n++) sessionIn(gate).sendFrame(frame(String(n).padEnd(1000)));
    await client.send(echo('last'));
    await client.ask('thaw');
    await client.frames.next((bytes) => textOf(bytes) === 'last');
    expect(client.frames.all.slice(0, -1).map((bytes) => Number(textOf(bytes)))).toEqual([...Array(300).keys()]);
  });

  test('says how much is in doubt when the session is gone', async () => {
    const { gate, proxy } = await startBehindProxy('tcp', { limits: { resume_bytes: 1024 } });
    const client = await joinCsharp(gate);
    await client.send(frame('arrives'));
    await client.ask('flush');
    proxy.swallow();
    for (const text of ['lost', 'lost too']) await client.send(frame(text));
    const flushed = client.ask('flush');
    sessionIn(gate).sendFrame(frame('x'.repeat(2000)));
    await expect.poll(() => proxy.swallowed.down).toBeGreaterThan(2000);
    await client.ask('status');
    proxy.cut();
    expect(await client.next('closed')).toMatchObject({ reason: 'dropped', unconfirmed: 2 });
    expect(await flushed).toMatchObject({ code: 'unavailable' });
  });

  test.each(['kicked', 'drained'])('learns that it was %s during a drop', async (reason) => {
    const { gate, proxy } = await startBehindProxy('tcp');
    const client = await joinCsharp(gate);
    proxy.swallow();
    sessionIn(gate).close(reason, '再见, "friend".');
    proxy.cut();
    expect(await client.next('closed')).toMatchObject({ reason, message: '再见, "friend".' });
    expect(client.events.all).toContainEqual(expect.objectContaining({ event: 'notice', type: 'closed' }));
  });

  test('tries again after uneven delays, and gives up when the server stays out of reach', async () => {
    const { gate, proxy } = await startBehindProxy('tcp');
    const client = await joinCsharp(gate, {}, { retrySeconds: 2 });
    proxy.isDown = true;
    proxy.cut();
    expect((await client.next('retry')).delay).toBeLessThan(500);
    expect(await client.next('closed')).toMatchObject({
      reason: 'dropped',
      message: expect.stringContaining('Cannot reach'),
    });
  });

  test.each([
    ['ffffff7f01', 'claims 2147483651 bytes'],
    ['0100000001', 'too short'],
    ['0a0000000100000400' + '00ff02007b', 'A notice is not a JSON object'],
  ])('delivers what came before the junk %s, and then closes', async (junk, cause) => {
    const gate = await startGate();
    const client = await joinCsharp(gate);
    sessionIn(gate).sendFrame(Buffer.concat([frame('good'), Buffer.from(junk, 'hex')]));
    expect(await client.next('closed')).toMatchObject({ reason: 'protocol', message: expect.stringContaining(cause) });
    expect(client.frames.all.map(textOf)).toEqual(['good']);
  });
});
