import { expect, test } from 'vitest';
import { Players } from 'realmgate';
import { formatReport } from 'realmgate/testing';
import hunter from '../../examples/demo/bot.js';
import { Catch, Fly, Said, Say, Walker } from '../../examples/demo/world.js';
import { clientOf, playUntil } from '../client/support.js';
import { frame, joinTcp } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { meadowOf, startWorld, walkIn } from './demo-world.js';

const Jar = { name: 'jar', defaults: { caught: 0 } };

/** Puts a fly this far from a client's walker, and waits until the client sees it. */
function releaseFly(gate, client, away) {
  const [{ x, y }] = client.entities.mine(Walker);
  const { id } = meadowOf(gate).spawn(Fly, { x: x + away, y, worth: 1, heading: 0 });
  return new Promise((resolve) => client.entities.on(Fly, { enter: (fly) => fly.id === id && resolve(id) }));
}

test('what a player catches is kept across a restart, and opens the Grove', async () => {
  const data = scratch();
  const first = await startWorld(data);
  const { token } = await clientOf(first.url).createGuest();
  const client = await walkIn(first, 'Ann', { token });
  await expect(client.join({ channel: 'grove', token })).rejects.toMatchObject({
    reason: 'rule',
    message: expect.stringContaining('25'),
  });
  first.use(Players).online()[0].get(Jar).caught = 24;
  await client.call(Catch, { fly: await releaseFly(first, client, 0) });
  await first.stop();

  const again = await walkIn(await startWorld(data), 'Ann', { channel: 'grove', token });
  expect(again.entities.mine(Walker)).toMatchObject([{ caught: 25 }]);
});

test('a fly counts once and only within reach, and nobody can speak for the server', async () => {
  const gate = await startWorld(scratch());
  const [ann, bob] = [await walkIn(gate, 'Ann'), await walkIn(gate, 'Bob')];
  await expect(ann.call(Catch, { fly: await releaseFly(gate, ann, 200) })).rejects.toMatchObject({ code: 'missed' });
  const fly = await releaseFly(gate, ann, 0);
  await ann.call(Catch, { fly });
  await expect(ann.call(Catch, { fly })).rejects.toMatchObject({ code: 'missed' });
  expect(
    meadowOf(gate)
      .all(Walker)
      .map(({ caught }) => caught),
  ).toEqual([1, 0]);

  const toAll = Said.encode({ by: 0, name: 'Bob', text: 'forged' });
  toAll[7] = 0;
  ann.sendFrame(toAll);
  await ann.call(Say, { text: 'real' });
  expect(await bob.said.next()).toMatchObject({ name: 'Ann', text: 'real' });
});

test('a stock client can use the first channel, and hears nothing of the game', async () => {
  const gate = await startWorld(scratch());
  const tickets = { method: 'POST', body: '{"channel":"aurora-1"}' };
  const stock = await joinTcp({ ticket: async () => (await fetch(`${gate.url}/lobby/tickets`, tickets)).json() });
  await (await walkIn(gate)).call(Say, { text: 'for players' });
  stock.send(frame('mine', { distribution: 0, tag: 7 }));
  expect((await stock.frames.next()).toString()).toContain('mine');
});

test('its bots catch flies on a bad link', async () => {
  const gate = await startWorld(scratch());
  const hasCaught = () =>
    meadowOf(gate)
      .all(Walker)
      .some(({ caught }) => caught > 0);
  const options = { url: gate.url, channels: ['aurora-1'], script: hunter, lag: { roundTripMs: 150, jitterMs: 30 } };
  const report = await playUntil(hasCaught, options);
  expect(report.isClean, formatReport(report)).toBe(true);
  expect(formatReport(report)).toMatch(/^ *Catch +\d/m);
});

test('a server with its own configuration does not serve it', async () => {
  expect((await (await startGate()).http('GET', '/demo/')).status).toBe(404);
});
