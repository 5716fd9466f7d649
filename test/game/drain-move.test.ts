import { expect, onTestFinished, test } from 'vitest';
import { Admission, Game } from 'realmgate';
import { TestClient } from 'realmgate/testing';
import { joinTcp, redeem } from '../support/clients.js';
import { channel, startGate } from '../support/gate.js';

async function world(count) {
  const boreal = (id, max_connections) => channel(id, { host: 'Boreal', max_connections });
  const gate = await startGate({ channels: [channel('one'), boreal('b1', 2), boreal('b2', 2), channel('two')] });
  const clients = Array.from({ length: count }, () => new TestClient(gate.url, { transport: 'tcp' }));
  onTestFinished(() => Promise.all(clients.map((client) => client.close())));
  for (const client of clients) await client.join('one');
  return { gate, clients, places: () => clients.map(({ seat }) => seat?.channel ?? 'out').sort() };
}

test('a drain moves its players to another channel', async () => {
  const { gate, places } = await world(2);
  await gate.admin.runCommand({ line: 'drain one 0 to=two' });
  await expect.poll(places).toEqual(['two', 'two']);
});

test("a drain spreads its players over a host's channels, and puts out those who find no seat", async () => {
  const { gate, clients, places } = await world(5);
  await gate.admin.drainHost({ name: 'Aurora', seconds: 0, message: 'Bye.', to_host: 'Boreal' });
  await expect.poll(places).toEqual(['b1', 'b1', 'b2', 'b2', 'out']);
  expect(await clients.find(({ seat }) => !seat).notice('closed')).toMatchObject({
    reason: 'drained',
    message: 'Bye.',
  });
});

test.each([
  ['on to where the drain leads', 'drain two 0 to=b1', 'b1'],
  ['back', 'drain two 0', 'one'],
])('a transfer whose target is drained before the client arrives goes %s', async (_, line, end) => {
  const { gate } = await world(0);
  const [traveller, resident] = [await joinTcp(gate), await joinTcp(gate, { channel: 'two' })];
  await gate.use(Game).channels.get('one').sessions.get(1).transfer('two');
  const toDrained = await traveller.notices.next();
  await gate.admin.runCommand({ line });
  await resident.notices.next(({ type }) => type === 'closed');
  const onward = await (await redeem(toDrained)).notices.next();
  expect(onward).toMatchObject({ type: 'transfer', channel: end });
  expect((await redeem(onward)).answer).toMatch(/^OK/);
  await expect.poll(() => gate.count('two')).toBe(0);
});

test("the client library follows a transfer that its target's drain turns back", async () => {
  const { gate, clients, places } = await world(1);
  const resident = await joinTcp(gate, { channel: 'two' });
  const [game, visited] = [gate.use(Game), []];
  game.onJoin(({ channel }) => void visited.push(channel.id));
  gate.use(Admission).enter(async ({ applicant }) => {
    if (applicant.channel.id !== 'two') return;
    await gate.admin.runCommand({ line: 'drain two 0' });
    await resident.notices.next(({ type }) => type === 'closed');
  });
  await game.channels.get('one').sessions.get(clients[0].seat.session).transfer('two');
  await expect.poll(() => visited).toEqual(['two', 'one']);
  await expect.poll(places).toEqual(['one']);
});

test.each([
  ['drain one 0 to=nowhere', 'There is no channel "nowhere"'],
  ['drain one 0 to_host=Nowhere', 'There is no host "Nowhere"'],
  ['drain one 0 to=one', 'leaves them no channel'],
  ['host-drain Aurora 0 to=two', 'leaves them no channel'],
  ['drain one 0 to=two to_host=Boreal', 'not both'],
])('"%s" is refused, and drains nothing', async (line, message) => {
  const { gate } = await world(0);
  await expect(gate.admin.runCommand({ line })).rejects.toThrow(message);
  expect(await gate.row('one')).toMatchObject({ open: true });
});
