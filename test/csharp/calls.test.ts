import { setTimeout as sleep } from 'node:timers/promises';
import { catalogOf, darkriftFrame, defineCall, definePacket, gbk, generateCsharp, t } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { asking, withGame } from '../calls/support.ts';
import { Said, sessionIn, startBehindProxy } from '../client/support.ts';
import { frame } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { compile, csharpClient, hasMono, joinCsharp, run } from '../support/mono.ts';

/** The reply's text, or the code of the decline. */
const ask = (client, text, seconds) => client.ask('call', { text, seconds }).then(({ text, code }) => text ?? code);

describe.skipIf(!hasMono)('calls from the C# client', () => {
  test('get a reply or a decline, and settle when they cannot be sent or answered', async () => {
    const { plugins, release } = asking();
    const gate = await startGate({ plugins });
    const client = await csharpClient(gate.url);
    expect(await ask(client, 'too early')).toBe('unavailable');
    await client.ask('freeze');
    void client.ask('join', { channel: 'nowhere' });
    const unsent = ask(client, 'refused');
    await client.ask('thaw');
    expect(await unsent).toBe('unavailable');

    void client.ask('join', { channel: 'one' });
    expect(await ask(client, 'while joining')).toBe('while joining');
    expect(await client.ask('call', { text: 'decline' })).toEqual({ code: 'sold_out', error: '卖完了 "sorry"' });
    const outcomes = [ask(client, 'throw'), ask(client, null), ask(client, '', -1), ask(client, 'wait', 0.05)];
    expect(await Promise.all(outcomes)).toEqual(['internal', 'packet', 'invalid', 'timeout']);
    await client.ask('flush');
    release();
    const dropped = ask(client, 'wait');
    await client.ask('flush');
    sessionIn(gate).close();
    expect([await dropped, client.frames.all]).toEqual(['dropped', []]);
    release();
  });

  test('are declined on Feather', async () => {
    const gate = await startGate({ channels: [channel('one', { protocol: 'feather' })] });
    const client = await joinCsharp(gate, {}, { framing: 'feather' });
    expect((await client.ask('call', { text: '' })).error).toBe('Ask is a call, which Feather cannot carry.');
  });

  test('run once across a resume, during which their clock stands still', async () => {
    const { plugins, ran } = asking();
    const { gate, proxy } = await startBehindProxy('tcp', { plugins });
    const client = await joinCsharp(gate);
    proxy.swallow(Infinity, 0);
    const before = ask(client, 'before', 1);
    await expect.poll(() => ran).toEqual(['before']);
    proxy.isDown = true;
    proxy.cut();
    await client.events.next(({ state }) => state === 'Resuming');
    const during = ask(client, 'during', 1);
    await sleep(1100);
    proxy.isDown = false;
    expect([await before, await during, ran]).toEqual(['before', 'during', ['before', 'during']]);
  });

  test('do not time out while their answers wait for the game to poll', async () => {
    const gate = await startGate({ plugins: asking().plugins });
    const client = await joinCsharp(gate, {}, { inboxBytes: 1000 });
    await client.ask('freeze');
    sessionIn(gate).sendFrame(Buffer.concat(Array(100).fill(frame('x'.repeat(1000)))));
    const answer = ask(client, 'behind', 1);
    await sleep(1100);
    await client.ask('thaw');
    expect(await answer).toBe('behind');
  });

  test('are answered around a transfer that the game has not heard of', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')], plugins: asking().plugins });
    const client = await joinCsharp(gate);
    await client.ask('freeze');
    const moving = ask(client, 'move');
    await expect.poll(() => sessionIn(gate, 'two')).toBeDefined();
    const where = ask(client, 'where');
    await client.ask('thaw');
    expect([await moving, await where]).toEqual(['moving', 'two']);
  });

  test.each(['', '02', '0005', '0001614141', '01', '010161'])('survive the broken answer "%s"', async (outcome) => {
    const { plugins, release } = asking();
    const gate = await startGate({ plugins });
    const client = await joinCsharp(gate);
    const answer = ask(client, 'wait');
    await client.ask('flush');
    for (const body of ['0234', `02341201000000${outcome}`])
      sessionIn(gate).sendFrame(darkriftFrame({ tag: 255, subject: 8 }, Buffer.from(body, 'hex')));
    expect([await answer, await ask(client, 'next')]).toEqual(['internal', 'next']);
    release();
  });

  test('have generated classes for any fields and names, and keep their order with packets', async () => {
    const fields = { reply: t.enum(['a', 'b']), write: t.map(t.string, t.struct({ n: t.varint })), name: gbk('rest') };
    const Reply = defineCall({
      name: 'Reply',
      tag: 255,
      subject: 65535,
      doc: 'A <b> & c',
      request: fields,
      reply: fields,
    });
    const Call = defineCall({ name: 'Call', tag: 0, subject: 0 });
    const Twin = definePacket({ name: 'Call', tag: 3, subject: 3 });
    const logic = withGame((game) => {
      game.on(Reply, (request, session) => (session.send(Said, { text: 'before' }), request));
      game.on(Call, (_, session) => void setImmediate(() => session.send(Said, { text: 'after' })));
    });
    const main = `using System; using System.Collections.Generic; using System.Threading.Tasks; using Packets;
      class Program {
        static async Task Play(Realmgate.RealmgateClient client) {
          var done = new TaskCompletionSource<bool>();
          client.On(Said.Packet, said => { Console.WriteLine(said.Text); if (said.Text == "after") done.SetResult(true); });
          await client.Join("one");
          var map = new Dictionary<string, Reply_.WriteValue> { ["k"] = new Reply_.WriteValue { N = -300 } };
          var reply = await client.Call(new Reply_ { Reply_2 = Reply_.Reply2Enum.B, Write_ = map, Name = "小白" });
          Console.WriteLine(reply.Reply_ + " " + reply.Write["k"].N + " " + reply.Name);
          Console.WriteLine((await client.Call(new Call_())).GetType().Name);
          await done.Task;
        }
        static void Main(string[] words) {
          using (var client = new Realmgate.RealmgateClient(words[0]))
            for (Task played = Play(client); !played.IsCompleted; client.Poll()) System.Threading.Thread.Sleep(1);
        }
      }`;
    const program = await compile(main, generateCsharp(catalogOf([Reply, Call, Twin, Said])));
    const { url } = await startGate({ plugins: [logic] });
    expect(await run(program, [url]).exited).toEqual(['before', 'B -300 小白', 'Reply', 'after']);
  });
});
