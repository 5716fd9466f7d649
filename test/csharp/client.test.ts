import { describe, expect, test } from 'vitest';
import { Admission } from 'realmgate';
import { darkrift } from 'realmgate/packets';
import { portOf, sessionIn, startProxy } from '../client/support.js';
import { frame, joinTcp, textOf } from '../support/clients.js';
import { channel, plugin, startGate } from '../support/gate.js';
import { compile, csharpClient, hasMono, joinCsharp, run } from '../support/mono.js';

const story = ({ events }) => events.all.map(({ event, state, reason, type }) => state ?? reason ?? type ?? event);

describe.skipIf(!hasMono)('the C# client', () => {
  test('trades frames with another client, and each sees the other leave', async () => {
    const gate = await startGate();
    const [csharp, other, third] = [await joinCsharp(gate), await joinTcp(gate), await joinTcp(gate)];
    await csharp.send(frame('from C#'));
    const heard = await other.frames.next();
    expect([textOf(heard), darkrift.sender(heard)]).toEqual(['from C#', csharp.id]);
    other.send(frame('x'.repeat(100_000)));
    expect(textOf(await csharp.frames.next())).toHaveLength(100_000);
    third.socket.end();
    expect(await csharp.next('left')).toMatchObject({ session: third.id });
    await csharp.ask('flush');
    expect((await csharp.ask('status')).latency).toBeGreaterThan(0);

    await csharp.ask('leave');
    expect(await csharp.next('closed')).toMatchObject({ reason: 'left', unconfirmed: 0 });
    await other.frames.next((bytes) => darkrift.tag(bytes) === 255 && darkrift.sender(bytes) === csharp.id);
    expect(await csharp.send(frame('late'))).toMatchObject({ code: 'unavailable' });
  });

  test('delivers what it sent and frees its seat when the game quits', async () => {
    const gate = await startGate();
    const [csharp, other] = [await joinCsharp(gate), await joinTcp(gate)];
    void csharp.send(frame('last words'));
    csharp.child.stdin.end();
    await csharp.exited;
    expect(textOf(await other.frames.next())).toBe('last words');
    await expect.poll(() => gate.count()).toBe(1);
  });

  test('lets a game quit without Dispose', async () => {
    const program = await compile(`class Program { static void Main(string[] words) {
      var client = new Realmgate.RealmgateClient(words[0]);
      for (var seat = client.Join("one"); !seat.IsCompleted; client.Poll()) System.Threading.Thread.Sleep(1);
      System.Console.WriteLine(client.State);
    } }`);
    expect(await run(program, [(await startGate()).url]).exited).toEqual(['Seated']);
  });

  test('lists and watches channels with names in any script, and says when the gateway is gone', async () => {
    const gate = await startGate({ channels: [channel('one', { host: '青云 🐉', name: '"一"\\\n' }), channel('two')] });
    const proxy = await startProxy(portOf(gate));
    const client = await csharpClient(`${proxy.url}/`);
    expect(await client.ask('list')).toEqual(await gate.list());
    await client.ask('watch');
    expect((await client.next('list')).list).toEqual(await gate.list());
    await gate.rest('PATCH', '/admin/channels/two', { is_offline: true });
    expect(Object.keys((await client.next('list')).list)).toEqual(['青云 🐉']);
    proxy.isDown = true;
    expect((await client.next('lost')).message).toMatch(/^Cannot reach http:\/\/127\.0\.0\.1:\d+: /);
    expect(await client.ask('list')).toMatchObject({ reason: 'Unavailable' });
  });

  test('gets typed refusals, and keeps its old seat through them', async () => {
    const update_url = 'https://example.org/get';
    const gate = await startGate({
      channels: [
        channel('one'),
        channel('new', { versions: ['^2.0.0'], update_url }),
        channel('full', { max_connections: 0 }),
      ],
    });
    const client = await joinCsharp(gate, {}, { version: '1.0.0' });
    const join = (id) => client.ask('join', { channel: id });
    expect(await join('new')).toMatchObject({ reason: 'Version', accepted: ['^2.0.0'], updateUrl: update_url });
    expect(await join('full')).toMatchObject({ reason: 'Full' });
    expect(await join('nowhere')).toMatchObject({ reason: 'Unavailable' });
    expect(await join(null)).toMatchObject({ reason: 'Request' });
    expect(story(client)).toEqual(['Joining', 'Seated', 'joined']);
    expect(await gate.count()).toBe(1);
  });

  test('hears of a ban, and of when it ends', async () => {
    const gate = await startGate();
    const client = await joinCsharp(gate);
    const { until } = await gate.admin.banAddress({ address: '127.0.0.1', seconds: 600 });
    const refusal = await client.ask('join', { channel: 'one' });
    expect([refusal.reason, Date.parse(refusal.until)]).toEqual(['Banned', Date.parse(until)]);
  });

  test('joins by address or by host, and hands its own fields to plugins as they are', async () => {
    const extra = { password: '"\\\u0000 密码 🐉', pets: [1.5, true, null, { a: -2 }] };
    const seen = [];
    const gate = await startGate({
      plugins: [plugin(({ use }) => use(Admission).check(({ request }) => void seen.push(request)))],
    });
    const client = await csharpClient(gate.url);
    const { ip, port } = (await gate.list()).Aurora[0];
    expect(await client.ask('join', { host: ip, port, extra })).toMatchObject({ channel: 'one' });
    expect(await client.ask('join', { host_name: 'Aurora' })).toMatchObject({ channel: 'one' });
    expect(seen[0]).toMatchObject(extra);
  });

  test('changes channel as a guest, with one closed before each joined', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')], auth: { guests: true } });
    const client = await csharpClient(gate.url);
    const { id, token } = await client.ask('guest');
    await client.ask('join', { channel: 'one', token });
    await client.ask('join', { channel: 'two', token });
    expect(story(client).filter((step) => /^[a-z]/.test(step))).toEqual(['joined', 'left', 'joined']);
    expect(sessionIn(gate, 'two').identity.id).toBe(id);
    await expect.poll(() => gate.count('one')).toBe(0);
  });

  test('waits in the queue, and holds what it sends until it has a seat', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 2 })] });
    const [stays, leaves] = [await joinTcp(gate), await joinTcp(gate)];
    const client = await csharpClient(gate.url);
    const seat = client.ask('join', { channel: 'one', queue: true });
    expect(await client.next('queue')).toMatchObject({ position: 1, size: 1, channel: 'one' });
    await client.send(frame('early'));
    leaves.socket.end();
    expect(await seat).toMatchObject({ session: 2 });
    await stays.frames.next((bytes) => textOf(bytes) === 'early');
    expect(story(client).filter((step) => /^[A-Z]/.test(step))).toEqual(['Joining', 'Queued', 'Seated']);
  });

  test('cancels a join that a later one overtakes, and gives up its place', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('full', { max_connections: 0 })] });
    const client = await csharpClient(gate.url);
    const first = client.ask('join', { channel: 'full', queue: true });
    await client.next('queue');
    expect(await client.ask('join', { channel: 'one' })).toMatchObject({ channel: 'one' });
    expect(await first).toMatchObject({ code: 'TaskCanceledException' });
    await expect.poll(() => gate.admin.listQueues()).toEqual([]);
  });

  test('frees its seat when it leaves a Feather channel, which has no goodbye', async () => {
    const gate = await startGate({ channels: [channel('one', { protocol: 'feather' })] });
    const client = await csharpClient(gate.url, { framing: 'feather' });
    await client.ask('join', { channel: 'one' });
    await client.ask('leave');
    await expect.poll(() => gate.count()).toBe(0);
  });

  test('hears notices in order, and does not come back after a kick', async () => {
    const gate = await startGate();
    const client = await joinCsharp(gate);
    await gate.admin.announce({ message: '维护 "soon"' });
    sessionIn(gate).notify({ type: 'red_points', points: { mail: 2 } });
    sessionIn(gate).notify({ type: 'party_invitation', from: 'ann', to: 'bob', seconds: 60 });
    for (const party of [{ id: '1', leader: 'ann', members: ['ann', 'bob'] }, null])
      sessionIn(gate).notify({ type: 'party', party });
    sessionIn(gate).close('kicked', 'Out.');
    expect(await client.next('notice')).toMatchObject({ type: 'announcement', message: '维护 "soon"' });
    expect(await client.next('notice')).toMatchObject({ points: { mail: 2 } });
    expect(await client.next('notice')).toMatchObject({ from: 'ann', to: 'bob', seconds: 60 });
    expect(await client.next('notice')).toMatchObject({ leader: 'ann', members: ['ann', 'bob'] });
    expect((await client.next('notice')).members ?? null).toBeNull();
    expect(await client.next('closed')).toMatchObject({ reason: 'kicked', message: 'Out.' });
    expect(story(client)).not.toContain('Resuming');
  });

  test('follows transfers even while the game does not poll', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two', { ip: undefined }), channel('three')] });
    const client = await joinCsharp(gate);
    await client.ask('freeze');
    for (const [from, to] of [
      ['one', 'two'],
      ['two', 'three'],
    ]) {
      sessionIn(gate, from).sendFrame(frame(from));
      await sessionIn(gate, from).transfer(to);
      await expect.poll(() => sessionIn(gate, to)).toBeDefined();
    }
    sessionIn(gate, 'three').sendFrame(frame('three'));
    await client.ask('thaw');
    await client.frames.next((bytes) => textOf(bytes) === 'three');
    expect(client.frames.all.map(textOf)).toEqual(['one', 'two', 'three']);
    const steps = story(client).filter((step) => ['joined', 'transferred', 'Lobby'].includes(step));
    expect(steps).toEqual(['joined', 'transferred', 'joined', 'transferred', 'joined']);
  });

  test('is told the address of an external channel, and of an open one', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('open', { admission: 'open' })] });
    const { port } = await gate.row('one');
    const row = { id: 'far', host: 'Far', name: 'Far', ip: 'localhost', port, max_connections: 5, check: 'tcp' };
    expect((await gate.rest('POST', '/admin/channels', row)).status).toBeLessThan(300);
    const client = await csharpClient(gate.url);
    expect(await client.ask('join', { channel: 'far' })).toMatchObject({ isExternal: true, ip: 'localhost', port });
    expect(await client.ask('join', { channel: 'open' })).toMatchObject({
      isExternal: true,
      port: (await gate.row('open')).port,
    });
    expect(await client.ask('status')).toMatchObject({ state: 'Lobby' });
  });
});
