import { describe, expect, test } from 'vitest';
import { frame, joinTcp, textOf } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

const external = { id: 'far', host: 'Borealis', name: 'Far', ip: 'game.example.org', port: 7000, max_connections: 50 };

describe('a channel', () => {
  test('that is switched offline stops new players only, from the moment of the answer', async () => {
    const gate = await startGate();
    const [first, second] = [await joinTcp(gate), await joinTcp(gate)];
    expect(await gate.rest('PATCH', '/admin/channels/one', { is_offline: true })).toMatchObject({
      status: 200,
      body: { is_offline: true },
    });
    expect([await gate.list(), (await gate.ticket()).reason]).toEqual([{}, 'unavailable']);
    expect((await gate.rest('GET', '/admin/channels')).body).toMatchObject([
      { id: 'one', is_offline: true, connections: 2 },
    ]);
    first.send(frame('playing'));
    expect(textOf(await second.frames.next())).toBe('playing');
  });

  test('takes new versions and a new limit, and null for any version', async () => {
    const gate = await startGate();
    await gate.rest('PATCH', '/admin/channels/one', { versions: ['^2.0.0'], max_connections: 1 });
    expect(await gate.ticket({ version: '1.0.0' })).toMatchObject({ accepted: ['^2.0.0'] });
    await gate.rest('PATCH', '/admin/channels/one', { versions: null });
    expect([(await gate.ticket()).status, (await gate.ticket()).reason]).toEqual([1, 'full']);
  });

  test.each([
    [{ is_ofline: true }, 'is_ofline'],
    [{ is_offline: 'yes' }, 'is_offline'],
    [{ max_connections: -1 }, 'max_connections'],
    [{ versions: [] }, 'versions'],
    [{ versions: ['^two'] }, 'not a valid semver range'],
    [[], 'not a JSON object'],
  ])('refuses the change %j and names the cause', async (change, cause) => {
    const gate = await startGate();
    const before = await gate.row('one');
    expect(await gate.rest('PATCH', '/admin/channels/one', change)).toEqual({
      status: 400,
      body: { code: 'invalid', message: expect.stringContaining(cause) },
    });
    expect(await gate.row('one')).toEqual(before);
  });

  test('is found by an id in any script, and an unknown one is 404', async () => {
    const gate = await startGate({ channels: [channel('极光 1/2')] });
    expect(
      (await gate.rest('PATCH', `/admin/channels/${encodeURIComponent('极光 1/2')}`, { is_offline: true })).status,
    ).toBe(200);
    for (const path of ['/admin/channels/nope', '/admin/hosts/nope'])
      expect((await gate.rest('PATCH', path, {})).status).toBe(404);
  });

  test("that is someone else's is added once and removed, while one that runs here cannot be removed", async () => {
    const gate = await startGate();
    expect((await gate.rest('POST', '/admin/channels', external)).status).toBe(200);
    expect((await gate.list()).Borealis).toEqual([{ ...external, host: undefined, connections: 0 }]);
    expect((await gate.rest('POST', '/admin/channels', external)).status).toBe(409);
    expect((await gate.rest('POST', '/admin/channels', { ...external, id: 'odd', ip: 'a/b@c' })).status).toBe(400);
    expect((await gate.rest('DELETE', '/admin/channels/one')).status).toBe(409);
    expect((await gate.rest('DELETE', '/admin/channels/far')).status).toBe(200);
    expect(Object.keys(await gate.list())).toEqual(['Aurora']);
  });
});

test("a host's switches apply to each of its channels, and leave their own switches alone", async () => {
  const gate = await startGate({ channels: [channel('one'), channel('two'), channel('other', { host: 'Borealis' })] });
  await gate.admin.updateChannel({ id: 'two', is_offline: true });
  await gate.rest('PATCH', '/admin/hosts/Aurora', { is_offline: true, max_connections: 7, versions: ['3'] });
  expect(Object.keys(await gate.list())).toEqual(['Borealis']);
  expect((await gate.rest('GET', '/admin/hosts')).body).toMatchObject([
    { name: 'Aurora', is_offline: true, channels: 2, max_connections: 14 },
    { name: 'Borealis', is_offline: false },
  ]);
  await gate.rest('PATCH', '/admin/hosts/Aurora', { is_offline: false });
  expect((await gate.list()).Aurora).toMatchObject([{ id: 'one', max_connections: 7 }]);
  expect(await gate.ticket()).toMatchObject({ accepted: ['3'] });
});

test('a session is kicked by an id that is never reused', async () => {
  const gate = await startGate();
  const client = await joinTcp(gate);
  const [{ id }] = (await gate.rest('GET', '/admin/sessions')).body;
  expect((await gate.rest('DELETE', `/admin/sessions/${id}`)).status).toBe(200);
  expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'kicked' });
  await client.closed;
  expect((await joinTcp(gate)).id).toBe(client.id);
  expect((await gate.rest('DELETE', `/admin/sessions/${id}`)).status).toBe(404);
  expect(await gate.count()).toBe(1);
});

test('a field that is left out is named as missing', async () => {
  const { body } = await (await startGate()).rest('POST', '/admin/hosts/Aurora/drain');
  expect(body).toEqual({ code: 'invalid', message: 'seconds: Missing: expected number' });
});
