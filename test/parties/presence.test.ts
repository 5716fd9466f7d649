import { describe, expect, test } from 'vitest';
import { Admission, defineFeature, Game, Players, Presence, refuse } from 'realmgate';
import { QUICK, service, wire } from '../cluster/service.js';
import { Inbox, redeem } from '../support/clients.js';
import { channel, plugin } from '../support/gate.js';
import { arrival, LAYOUTS, Said, startWorld } from './support.js';

describe.each(LAYOUTS)('in %s', (_, isCluster) => {
  test('any process finds a player, reaches them, and hears them come, move and go', async () => {
    const { a, b, c, join } = await startWorld(isCluster);
    const ann = await join('ann');
    const presence = c.use(Presence);
    expect(await presence.where('ann')).toMatchObject({ channel: 'one', host: 'Aurora' });
    expect(await presence.where('bob')).toBeUndefined();
    const changes = new Inbox();
    presence.onChange((player, where) => changes.push([player, where?.channel]));

    const bob = await join('bob', 'two', 'websocket');
    expect(await changes.next()).toEqual(['bob', 'two']);
    expect(await presence.send(['ann', 'bob', 'ann', 'cy'], Said, { text: 'hi' })).toBe(2);
    await b.use(Presence).notify('ann', { type: 'announcement', message: 'Soon' });
    for (const client of [ann, bob]) expect(await client.next(Said)).toEqual({ text: 'hi' });
    expect(await ann.notice('announcement')).toMatchObject({ message: 'Soon' });
    expect(ann.received(Said)).toEqual([]);
    await expect(presence.send(a.use(Players).find('ann'), Said, { text: '' })).rejects.toThrow("player's id");

    // Neither a transfer nor a new login shows as going offline.
    await a.use(Players).find('ann').session.transfer('two');
    expect(await changes.next()).toEqual(['ann', 'two']);
    const again = await join('ann');
    expect(await changes.next()).toEqual(['ann', 'one']);
    await again.close();
    expect(await changes.next()).toEqual(['ann', undefined]);
  });

  test('what is sent between two sessions arrives in the second', async () => {
    const { a, c } = await startWorld(isCluster);
    const ann = await redeem(await a.ticket({ name: 'ann' }));
    await c.use(Presence).transfer(['ann'], 'two');
    const ticket = await ann.notices.next();
    await expect.poll(() => a.use(Game).channels.get('one').sessions.size).toBe(0);
    for (const text of ['first', 'second']) expect(await c.use(Presence).send('ann', Said, { text })).toBe(1);
    const { frames } = await redeem(ticket);
    for (const text of ['first', 'second']) expect(Said.decode(await frames.next())).toEqual({ text });
  });

  test('a player watches those whom their data names', async () => {
    const Friends = defineFeature({ name: 'friends', defaults: { ids: ['bob'] } });
    const friends = plugin(({ use }) => {
      use(Players).add(Friends);
      use(Presence).watch(
        Friends,
        ({ ids }) => ids,
        (me, id, where) => me.send(Said, { text: `${id} ${where?.channel}` }),
      );
    });
    const { b, join } = await startWorld(isCluster, { plugins: [friends] });
    const ann = await join('ann');
    const next = async () => (await ann.next(Said)).text;
    expect(await next()).toBe('bob undefined');
    const [bob, cy] = [await join('bob', 'two'), await join('cy', 'two')];
    expect(await next()).toBe('bob two');
    await b.use(Players).update('ann', (player) => (player.get(Friends).ids = ['cy']));
    expect(await next()).toBe('cy two');
    await bob.close();
    await cy.close();
    expect(await next()).toBe('cy undefined');
  });

  test('a group moves all together or not at all', async () => {
    let beforeEntry = () => undefined;
    const guard = plugin(({ use }) => use(Admission).enter(({ applicant }) => beforeEntry(applicant)));
    const { c, join } = await startWorld(isCluster, { plugins: [guard] });
    const [ann, bob, cy] = [await join('ann'), await join('bob', 'two', 'socket.io'), await join('cy')];
    const presence = c.use(Presence);
    const move = (...players) => presence.transfer(players, 'tiny');
    await expect.poll(() => presence.where('cy')).toBeDefined();

    expect(await move('ann', 'bob', 'cy')).toMatchObject({ reason: 'full' });
    expect(await move('ann', 'di')).toMatchObject({ reason: 'unavailable', player: 'di' });
    expect(await presence.transfer(['ann'], 'nowhere')).toMatchObject({ reason: 'unavailable' });
    beforeEntry = ({ player }) => (player === 'bob' ? refuse('rule', 'Not you.') : undefined);
    expect(await move('ann', 'bob')).toMatchObject({ reason: 'rule', player: 'bob' });
    // One leaves while the seats are being reserved.
    beforeEntry = async () => {
      await cy.close();
      await expect.poll(() => presence.where('cy')).toBeUndefined();
    };
    expect(await move('ann', 'cy')).toMatchObject({ reason: 'unavailable', player: 'cy' });
    await expect.poll(() => c.count('tiny')).toBe(0);
    expect([ann.seat.channel, bob.seat.channel]).toEqual(['one', 'two']);

    beforeEntry = () => undefined;
    const [moved, second] = await Promise.all([move('ann', 'bob'), presence.transfer(['ann'], 'two')]);
    expect([moved, second]).toMatchObject([undefined, { reason: 'request', player: 'ann' }]);
    for (const client of [ann, bob]) await arrival(client, 'tiny');
    await expect.poll(async () => (await presence.where('bob')).channel).toBe('tiny');
    await expect.poll(() => move('ann', 'bob')).toBeUndefined();
  });
});

test('a process that starts later learns who is online, and the players of one that stops go offline', async () => {
  const { b, c, join, start } = await startWorld(true);
  await join('bob', 'two');
  await c.use(Presence).where('bob');
  const late = await start({ channels: [channel('three')] });
  expect(await late.use(Presence).where('bob')).toMatchObject({ process: b.id });
  await expect.poll(() => c.row('three')).toBeDefined();
  await join('ann', 'three');
  await expect.poll(() => c.use(Presence).where('ann')).toMatchObject({ channel: 'three' });
  await b.stop();
  await expect.poll(() => late.use(Presence).where('bob')).toBeUndefined();
});

test('after a silence, a process learns what it has missed', async () => {
  const { start } = service();
  const wires = [await wire(), await wire()];
  const gates = [];
  for (const [index, link] of wires.entries()) {
    const cluster = { ...QUICK, advertise: link.address };
    const gate = await start({ cluster, channels: [channel(`zone-${index}`)] });
    link.target = Number(new URL(gate.url).port);
    gates.push(gate);
  }
  const [a, b] = gates;
  async function login() {
    const { id, token } = (await a.http('POST', '/lobby/guests', {})).body;
    return { ...(await redeem(await a.ticket({ channel: 'zone-0', token }))), id };
  }
  const isOnline = async ({ id }) => (await b.use(Presence).where(id)) !== undefined;
  const [stayer, leaver] = [await login(), await login()];
  await expect.poll(() => isOnline(leaver)).toBe(true);

  for (const link of wires) link.stall();
  await expect.poll(() => isOnline(stayer)).toBe(false);
  leaver.socket.destroy();
  const newcomer = await login();
  for (const link of wires) link.flow();
  await expect.poll(() => Promise.all([stayer, leaver, newcomer].map(isOnline))).toEqual([true, false, true]);
});
