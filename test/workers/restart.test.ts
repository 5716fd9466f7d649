import { expect, onTestFinished, test } from 'vitest';
import { tcp } from '../support/clients.js';
import { cli } from '../support/command.js';
import { channel, startGate } from '../support/gate.js';
import { Earn, Where } from './fixtures/game.js';
import { GAME, isRunning, own, TRANSPORTS } from './support.js';

const CHANNELS = [
  channel('one', { worker: 1, max_connections: 3 }),
  channel('two', { worker: 2 }),
  channel('open', { worker: 2, admission: 'open' }),
];
const restart = (server, ...flags) => cli(server.root, ['restart', '--url', server.url, ...flags]);

test(
  'a restart replaces every worker while the lobby answers, and players keep their seats and data',
  { timeout: 240_000 },
  async () => {
    const server = await own({ channels: CHANNELS, limits: { ticket_seconds: 300 } }).start();
    const before = await server.pids();
    const portsOf = async () => (await server.http('GET', '/lobby/servers')).Aurora.map(({ id, port }) => [id, port]);
    const ports = await portsOf();
    const clients = await Promise.all(
      ['one', 'two'].flatMap((id) => TRANSPORTS.map((transport) => server.join(id, { transport }))),
    );
    for (const client of clients) await client.call(Earn, { saves: false });
    const queued = server.join({ channel: 'one', queue: true });
    await expect.poll(() => server.http('GET', '/admin/queues')).toHaveLength(1);
    const unused = await server.ticket({ channel: 'two', ...(await server.guest()) });
    const ticketless = await tcp(ports.find(([id]) => id === 'open')[1]);
    await server.command('dungeon cave');
    const raider = await server.join('cave');

    // A change that cannot start leaves everything as it was.
    server.configure({ plugins: [{ plugin: GAME, options: { fails: true } }] });
    expect(await restart(server)).toMatchObject({ code: 1, err: expect.stringContaining('as it was told to') });
    server.configure({ workers: 3 });
    expect((await server.http('POST', '/admin/restart', {})).message).toContain('A restart cannot change "workers"');
    expect(await server.pids()).toEqual(before);

    server.configure({ plugins: [{ plugin: GAME, options: { mark: 'new' } }] });
    const restarted = restart(server, '--seconds', '200');
    let isOver = false;
    onTestFinished(() => void (isOver = true));
    const faults = [];
    const visitor = await server.guest();
    const visits = (async () => {
      while (!isOver) {
        const list = await (await fetch(`${server.url}/lobby/servers`)).json();
        if (!['one', 'two'].every((id) => list.Aurora.some((row) => row.id === id))) faults.push(list);
        const answer = await server.ticket({ channel: 'two', ...visitor });
        if (answer.status !== 1) faults.push(answer);
        else await server.http('POST', '/lobby/leave', answer);
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    })();

    for (const client of clients) {
      await client.notice('transfer', { seconds: 120 });
      await expect.poll(() => client.call(Where, {}).catch(() => ({}))).toMatchObject({ mark: 'new' });
      expect(await client.call(Earn, { saves: false })).toEqual({ gold: 2 });
    }
    await ticketless.closed;
    // The room plays on in its old worker, which ends when the room is empty.
    expect(await raider.notice('drain')).toMatchObject({ seconds: 200 });
    expect(await raider.call(Where, {})).toMatchObject({ mark: '' });
    await raider.leave();
    expect(await restarted).toMatchObject({ code: 0, out: expect.stringContaining('Replaced 2 of 2') });
    isOver = true;
    await visits;
    expect(faults).toEqual([]);
    expect(before.filter(isRunning)).toEqual([]);
    expect(await portsOf()).toEqual(ports);

    expect(await server.ticket({ channel: 'two', ticket: unused.ticket })).toMatchObject({ status: 1 });
    await expect.poll(() => server.http('GET', '/admin/queues')).toEqual([{ channel: 'one', size: 1 }]);
    await clients[0].leave();
    expect((await queued).state).toBe('seated');
  },
);

test(
  'a restart ends a replaced worker that hangs, and spreads the connections of a proxy that it has added',
  { timeout: 120_000 },
  async () => {
    const plugins = [{ plugin: GAME, options: { hangs: true } }];
    const server = await own({ channels: CHANNELS, plugins, limits: { exempt: [], stop_seconds: 2 } }).start();
    const before = await server.pids();
    const answering = async () => new Set(await Promise.all([1, 2, 3, 4].map(() => server.command('pid')))).size;
    expect(await answering()).toBe(1);
    await tcp((await server.http('GET', '/lobby/servers')).Aurora.find(({ id }) => id === 'open').port);
    await expect.poll(() => server.http('GET', '/admin/sessions')).toHaveLength(1);

    server.configure({ plugins: [GAME], trust_proxy: ['loopback'] });
    await server.http('POST', '/admin/restart', { seconds: 0 });
    await expect.poll(() => server.output, { timeout: 90_000 }).toContain('Restarted the workers');
    expect(server.output).toContain('Worker 2 did not stop within limits.stop_seconds, and was killed');
    expect(before.filter(isRunning)).toEqual([]);
    expect(await answering()).toBe(2);
  },
);

test('without workers, a restart says what it needs', async () => {
  await expect((await startGate()).admin.restart()).rejects.toThrow('needs workers');
});
