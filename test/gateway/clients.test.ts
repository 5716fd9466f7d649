import { darkrift } from 'realmgate/packets';
import { io as v4 } from 'socket.io-client';
import v1 from 'socket.io-client-v1';
import v2 from 'socket.io-client-v2';
import { describe, expect, test } from 'vitest';
import { frame, joinTcp, lobby, textOf } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

const transports = [['websocket'], ['polling'], ['polling', 'websocket']];
const cases = Object.entries({ '1.7': v1, '2.5': v2, '4.x': v4 }).flatMap(([version, open]) =>
  transports.map((one) => ({ version, open, transports: one, by: one.join(' then ') })),
);

describe.each(cases)('a Socket.IO $version client by $by', ({ open, transports }) => {
  test('lists the channels, is admitted and trades frames with a TCP client', async () => {
    const gate = await startGate({ channels: [channel('one', { name: 'Channel 1', versions: ['1.02d'] })] });
    const client = await lobby(gate, { transports }, open);
    client.socket.emit('get_active_servers');
    const [{ ip, port }] = (await client.events('get_active_servers').next()).Aurora;
    client.socket.emit('authenticate_client', { host: ip, port, version: '1.02d' });
    expect(await client.events('authenticate_client').next()).toEqual({ status: 1, session: 1 });

    const other = await joinTcp(gate, { version: '1.02d' });
    client.send(frame('from the lobby'));
    const heard = await other.frames.next();
    expect([textOf(heard), darkrift.sender(heard)]).toEqual(['from the lobby', 1]);
    other.send(frame('from the port'));
    expect(textOf(await client.frames.next())).toBe('from the port');
  });

  test('reads and writes names in any script, also as JSON text', async () => {
    const [host, name, version] = ['极光 Café', '一线 🐉', '版本é'];
    const gate = await startGate({ channels: [channel('频道', { host, name, versions: [version] })] });
    const client = await lobby(gate, { transports }, open);
    expect((await client.ask('get_active_servers'))[host]).toMatchObject([{ id: '频道', name }]);
    expect(await client.ask('authenticate_client', { host_name: host, version: 'é' })).toMatchObject({
      accepted: [version],
      message: expect.stringContaining('yours is é.'),
    });
    expect(await client.ask('authenticate_client', JSON.stringify({ channel: '频道', version }))).toMatchObject({
      status: 1,
    });
    await gate.admin.announce({ message: '维护 🐉' });
    expect(await client.notices.next()).toEqual({ type: 'announcement', message: '维护 🐉' });
  });

  test('is told why the server stops', async () => {
    const gate = await startGate();
    const client = await lobby(gate, { transports }, open);
    await client.join();
    await gate.stop();
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
  });
});
