import { Admission, Game } from 'realmgate';
import { afterEach, expect, test, vi } from 'vitest';
import { service } from '../cluster/service.js';
import { frame, joinIo, joinTcp, textOf } from '../support/clients.js';
import { channel, plugin, startGate } from '../support/gate.js';

afterEach(() => vi.useRealTimers());

const named = plugin(({ use }) =>
  use(Admission).check((applicant) => void (applicant.identity = { id: applicant.request.name, claims: {} })),
);

async function traceFirst(gate) {
  const [{ id: session }] = await gate.admin.listSessions();
  const { id } = await gate.admin.startTrace({ session });
  return { id, session, read: (after = 0) => gate.admin.readTrace({ id, after }) };
}

test('a search and a limit span every process, and keep the newest', async () => {
  const { start } = service();
  const gates = [];
  for (const id of ['one', 'two']) gates.push(await start({ channels: [channel(id)], plugins: [named] }));
  await expect.poll(() => gates[0].processes.isReachable(gates[1].id)).toBe(true);
  for (const [index, name] of ['Mira', 'Tobin', 'Miranda', 'Amir'].entries()) {
    vi.setSystemTime(Date.now() + 10);
    await joinTcp(gates[index % 2], { name, channel: index % 2 ? 'two' : 'one' });
  }
  const find = async (query) =>
    (await gates[0].rest('GET', `/admin/sessions?${query}`)).body.map((one) => one.identity);
  expect(await find('')).toEqual(['Mira', 'Tobin', 'Miranda', 'Amir']);
  expect(await find('search=+MIR+')).toEqual(['Mira', 'Miranda', 'Amir']);
  expect(await find('search=mir&limit=2')).toEqual(['Miranda', 'Amir']);
  expect(await find('search=two')).toEqual(['Tobin', 'Amir']);
  expect(await find('search=127.0&channel=one&limit=1')).toEqual(['Miranda']);
  expect(await find('search=.*')).toEqual([]);
});

test('a trace shows both directions of a session in another process, until that ends', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways();
  const [traced, peer] = [await joinTcp(owner), await joinIo(gateway)];
  const { read, session } = await traceFirst(other);
  traced.send(frame('ping'));
  await peer.frames.next();
  peer.send(frame('pong'));
  await traced.frames.next();
  const shown = async (after) =>
    (await read(after)).frames.map(({ direction, base64 }) => `${direction} ${textOf(Buffer.from(base64, 'base64'))}`);
  expect(await shown(0)).toEqual(['in ping', 'out pong']);
  expect(await shown(1)).toEqual(['out pong']);
  expect(await read(2)).toEqual({ frames: [], seen: 2, ended: false });
  await other.admin.kick({ id: session });
  expect(await read(2)).toMatchObject({ ended: true });
});

test.each([
  ['small', 8, 5000],
  ['large', 30_000, 50],
])('a flood of %s frames is skipped by the trace, and reaches the player whole', async (_, size, count) => {
  const gate = await startGate();
  const client = await joinTcp(gate);
  const { read, session } = await traceFirst(gate);
  vi.useFakeTimers({ toFake: ['performance'] });
  for (let index = 0; index < count; index++)
    gate
      .use(Game)
      .session(session)
      .sendFrame(frame('x'.repeat(size)));
  while (client.frames.all.length < count) await client.frames.next();
  const { frames, seen } = await read();
  expect(seen).toBe(count);
  expect(frames.length).toBeGreaterThan(0);
  expect(frames.length).toBeLessThanOrEqual(Math.min(501, Math.ceil((256 * 1024) / size)));
});

test('a trace that is read stays, and one that nobody reads lets go of its session', async () => {
  const gate = await startGate();
  await joinTcp(gate);
  const session = gate.use(Game).session((await gate.admin.listSessions())[0].id);
  const stop = vi.fn();
  vi.spyOn(session, 'trace').mockReturnValue(stop);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  const { read } = await traceFirst(gate);
  vi.advanceTimersByTime(29_000);
  await read();
  vi.advanceTimersByTime(29_000);
  expect(stop).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1000);
  expect(stop).toHaveBeenCalledOnce();
  await expect(read()).rejects.toMatchObject({ code: 'not_found' });
});

test('a process runs sixteen traces at most', async () => {
  const gate = await startGate();
  await joinTcp(gate);
  const traces = await Promise.all(Array.from({ length: 16 }, () => traceFirst(gate)));
  await expect(traceFirst(gate)).rejects.toMatchObject({ code: 'limit' });
  await gate.admin.stopTrace({ id: traces[0].id });
  await traceFirst(gate);
  await expect(gate.admin.startTrace({ session: 'nobody' })).rejects.toMatchObject({ code: 'not_found' });
});
