import { setTimeout as sleep } from 'node:timers/promises';
import { Admission, Game, refuse } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { Inbox, frame, joinIo, joinTcp, lobby, redeem, tcp, textOf } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

const seats = (max_connections, config) => startGate({ channels: [channel('one', { max_connections })], ...config });
const behindProxy = { trust_proxy: ['loopback'] };
const from = (address) => ({ 'x-forwarded-for': address });

/** A hook that waits for the test. Each call puts the function that ends its wait into `calls`. */
function stalling(step) {
  const calls = new Inbox();
  return { calls, plugins: [plugin(({ use }) => use(Admission)[step](() => new Promise(calls.push)))] };
}

describe('seats', () => {
  test.each(['check', 'enter'])('200 at once for 10 seats, with a slow %s hook: exactly 10 get in', async (step) => {
    let calls = 0;
    const gate = await seats(10, { plugins: [plugin(({ use }) => use(Admission)[step](() => sleep(++calls % 30)))] });
    const clients = await Promise.all(Array.from({ length: 200 }, () => lobby(gate)));
    const answers = await Promise.all(clients.map((client) => client.join()));
    expect(answers.flatMap(({ session }) => session ?? []).sort((a, b) => a - b)).toEqual([
      1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
    ]);
    expect(answers.filter(({ reason }) => reason === 'full')).toHaveLength(190);
    expect(await gate.count()).toBe(10);
  });

  test('after a close, a reset, a kick, a goodbye and an expiry, the count equals the sessions', async () => {
    const gate = await seats(10, { limits: { ticket_seconds: 2 } });
    const [closes, resets, isKicked, leaves, stays] = await Promise.all(Array.from({ length: 5 }, () => joinTcp(gate)));
    const disconnects = await joinIo(gate);
    await gate.ticket();
    expect(await gate.count()).toBe(7);
    closes.socket.end();
    resets.socket.resetAndDestroy();
    leaves.socket.end(frame('', { tag: 255, subject: 0 }));
    disconnects.socket.close();
    await gate.admin.kick({ id: gate.use(Game).channels.get('one').sessions.get(isKicked.id).key });
    isKicked.socket.destroy();
    await expect.poll(gate.count).toBe(1);
    expect(await gate.admin.listSessions()).toMatchObject([{ session: stays.id }]);
  });

  test.each(['check', 'enter'])('a socket that drops during the %s hook takes no seat', async (step) => {
    const { calls, plugins } = stalling(step);
    const gate = await seats(1, { plugins });
    const client = await lobby(gate);
    void client.join();
    const proceed = await calls.next();
    client.socket.close();
    await expect.poll(async () => (await gate.http('GET', '/')).body).toEqual({ connections: 0 });
    proceed();
    await expect.poll(gate.count).toBe(0);
    expect(await gate.admin.listSessions()).toEqual([]);
  });

  test('a TCP client that drops while entering frees its seat', async () => {
    const { calls, plugins } = stalling('enter');
    const gate = await seats(1, { plugins });
    const { port, ticket } = await gate.ticket();
    const client = await tcp(port);
    client.send(`${ticket}\n`);
    const proceed = await calls.next();
    client.socket.resetAndDestroy();
    proceed();
    await expect.poll(gate.count).toBe(0);
  });

  test.each([
    ['refuses', () => refuse('rule', 'Not today.'), 'rule'],
    ['says false', () => false, 'auth'],
    ['throws', () => Promise.reject(new Error('broken')), 'unavailable'],
    ['never answers', () => new Promise(() => {}), 'unavailable'],
  ])('a hook that %s keeps the client out and holds no seat', async (_, hook, reason) => {
    for (const step of ['check', 'enter']) {
      const gate = await seats(1, {
        limits: { check_seconds: 0.05 },
        plugins: [plugin(({ use }) => use(Admission)[step](hook))],
      });
      expect(await (await lobby(gate)).join()).toMatchObject({ status: 0, reason });
      expect(await gate.count()).toBe(0);
    }
  });

  test('a channel that goes offline during a check admits nobody', async () => {
    const { calls, plugins } = stalling('check');
    const gate = await seats(1, { plugins });
    const answer = gate.ticket();
    const proceed = await calls.next();
    await gate.admin.updateChannel({ id: 'one', is_offline: true });
    proceed();
    expect(await answer).toMatchObject({ reason: 'unavailable' });
  });

  test('a lower limit unseats nobody and admits nobody', async () => {
    const gate = await seats(2);
    const [first] = [await joinIo(gate), await joinIo(gate)];
    await gate.admin.updateChannel({ id: 'one', max_connections: 1 });
    expect(await gate.count()).toBe(2);
    await first.ask('leave_channel');
    expect(await gate.ticket()).toMatchObject({ reason: 'full' });
  });

  test('a player who logs in again inherits their own seat in a full channel', async () => {
    const name = (applicant) => void (applicant.player = applicant.request.name);
    const gate = await seats(1, { plugins: [plugin(({ use }) => use(Admission).check(name))] });
    const old = await joinIo(gate, { name: 'ann' });
    expect(await gate.ticket({ name: 'bob' })).toMatchObject({ reason: 'full' });
    expect((await joinTcp(gate, { name: 'ann' })).answer).toBe('OK 1');
    expect(await old.notices.next()).toMatchObject({ type: 'closed', reason: 'replaced' });
    expect(await gate.count()).toBe(1);
  });

  test('a connection holds one reservation', async () => {
    const gate = await seats(5);
    const client = await lobby(gate);
    const answers = await Promise.all(Array.from({ length: 4 }, () => client.join({ via: 'tcp' })));
    const last = await client.join({ via: 'tcp' });
    expect(await gate.count()).toBe(1);
    expect((await redeem(answers.at(-1))).answer).toBe('NO ticket');
    expect((await redeem(last)).answer).toBe('OK 1');
  });

  test('an address holds a bounded number of reservations, and a used one no longer counts', async () => {
    const gate = await seats(50, { ...behindProxy, limits: { reservations_per_address: 2 } });
    const first = await gate.ticket({}, from('2001:db8::1'));
    await gate.ticket({}, from('2001:db8::2'));
    expect(await gate.ticket({}, from('2001:db8::3'))).toMatchObject({ reason: 'limit' });
    expect(await gate.ticket({}, from('2001:db8:1::3'))).toMatchObject({ status: 1 });
    await redeem(first);
    expect(await gate.ticket({}, from('2001:db8::3'))).toMatchObject({ status: 1 });
  });
});

describe('a ticket', () => {
  test('works once, on its own channel, and outlives the lobby connection', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')] });
    const client = await lobby(gate);
    const answer = await client.join({ via: 'tcp' });
    client.socket.close();
    await expect.poll(async () => (await gate.http('GET', '/')).body).toEqual({ connections: 0 });
    expect((await redeem({ ...answer, port: (await gate.row('two')).port })).answer).toBe('NO ticket');
    const tries = await Promise.all([redeem(answer), redeem(answer)]);
    expect(tries.map((one) => one.answer).sort()).toEqual(['NO ticket', 'OK 1']);
    await tries.find(({ id }) => !id).closed;
  });

  test('expires and frees its seat', async () => {
    const gate = await seats(1, { limits: { ticket_seconds: 0.05 } });
    const answer = await gate.ticket();
    await expect.poll(gate.count).toBe(0);
    expect((await redeem(answer)).answer).toBe('NO ticket');
  });

  test('may come in pieces, end in CRLF and share a segment with frames', async () => {
    const gate = await startGate();
    const listener = await joinTcp(gate);
    const { port, ticket } = await gate.ticket();
    const client = await tcp(port);
    await new Promise((resolve) => client.socket.write(ticket.slice(0, 9), resolve));
    await gate.list();
    client.send(Buffer.concat([Buffer.from(`${ticket.slice(9)}\r\n`), frame('early')]));
    expect(await client.line()).toBe('OK 2');
    expect(textOf(await listener.frames.next())).toBe('early');
  });
});

describe('versions', () => {
  test.each([
    [['1.02d'], '1.02d', true],
    [['1.02d'], '1.02e', false],
    [['1.02d'], '1.02D', false],
    [['1.10'], '1.1', false],
    [['1.0.0'], 'v1.0.0', false],
    [['1.02x'], '1.02x', true],
    [['1.02d', '^2.1.0'], '2.4.1', true],
    [['^2.1.0'], '3.0.0', false],
    [['^2.1.0'], '2.1', true],
    [['1.x'], '1.7.0', true],
    [['1.0.0 - 1.2.0'], '1.1.0', true],
    [['*'], '1.02d', false],
    [['*'], undefined, false],
    [undefined, undefined, true],
  ])('%j and a client of %s: %s', async (versions, version, isAdmitted) => {
    const gate = await startGate({ channels: [channel('one', { versions })] });
    expect(await gate.ticket({ version })).toMatchObject(
      isAdmitted ? { status: 1 } : { reason: 'version', accepted: versions },
    );
  });

  test("a refusal carries the channel's update URL, or else its host's", async () => {
    const versions = ['2'];
    const gate = await startGate({
      channels: [channel('one', { versions }), channel('two', { versions, update_url: 'https://example.org/two' })],
    });
    await gate.admin.updateHost({ name: 'Aurora', update_url: 'https://example.org/all' });
    expect((await gate.ticket()).update_url).toBe('https://example.org/all');
    expect((await gate.ticket({ channel: 'two' })).update_url).toBe('https://example.org/two');
  });
});
