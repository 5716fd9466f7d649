import { darkrift, defineEntity, definePacket, t } from 'realmgate/packets';
import { describe, expect, test, vi } from 'vitest';
import { TRANSPORTS } from '../client/support.ts';
import { frame, joinTcp } from '../support/clients.ts';
import { Hero, heroAt, record, Score, startWorld } from './support.ts';

const Swing = definePacket({ name: 'Swing', tag: 1, subject: 1, sentBy: 'server', fields: { by: t.varuint } });

test.each(TRANSPORTS)(
  'by %s, a client gets a copy that follows the server until the session ends',
  async (transport) => {
    const { entities, enter, tick } = await startWorld();
    const ann = await enter(undefined, { transport });
    const hero = entities.spawn(Hero, heroAt(1, 2, { gold: 7 }), { owner: ann.session });
    await tick();
    expect(ann.ids()).toEqual([]);
    entities.setView(ann.session, { around: hero, radius: 100 });
    await tick();
    const [copy] = ann.entities.mine(Hero);
    expect(copy).toEqual({ id: hero.id, x: 1, y: 2, hp: 100, name: 'Ann', gold: 7 });
    Object.assign(hero, { x: 6, name: '安', gold: 8 });
    await tick();
    expect(ann.entities.get(Hero, hero.id)).toBe(copy);
    expect(copy).toEqual({ ...hero });
    await ann.leave();
    expect(ann.log).toEqual(['enter 1', 'change 1', 'closed 1']);
    await expect.poll(() => entities.has(hero)).toBe(false);
  },
);

test("views of the whole channel share a frame, unless it would hold an owner's private fields", async () => {
  const { entities, enter, tick } = await startWorld();
  const clients = [await enter(), await enter(), await enter()];
  // Each gets its own hero first, so their lists begin in different orders.
  const heroes = clients.map(({ session }, x) => entities.spawn(Hero, heroAt(x), { owner: session }));
  for (const { session } of clients) entities.setView(session);
  await tick();
  const posts = clients.map(({ session }) => vi.spyOn(session, 'post'));
  async function framesAfter(change) {
    for (const post of posts) post.mockClear();
    change();
    await tick();
    for (const { entities: copies, session } of clients) {
      const expected = entities
        .all(Hero)
        .map((one) => ({ ...one, gold: entities.ownerOf(one) === session ? one.gold : undefined }));
      expect(copies.all(Hero).sort((a, b) => a.id - b.id)).toEqual(expected);
    }
    return new Set(posts.map((post) => post.mock.calls.find(([frame]) => darkrift.subject(frame) === 4)[0])).size;
  }
  expect(await framesAfter(() => (heroes[1].x += 5))).toBe(1);
  expect(await framesAfter(() => Object.assign(heroes[0], { hp: 1, gold: 9 }))).toBe(2);
  expect(await framesAfter(() => entities.teleport(heroes[1], { x: 900 }))).toBe(2);
  expect(await framesAfter(() => (entities.despawn(heroes[0]), entities.spawn(Hero, heroAt(7))))).toBe(1);
  expect(await framesAfter(() => entities.all(Hero).forEach((one) => (one.y += one.id)))).toBe(1);
});

test('an entity enters at the radius, does not flicker there, and says how it left', async () => {
  const { entities, enter, tick } = await startWorld();
  const ann = await enter();
  entities.setView(ann.session, { around: { x: 0, y: 0 }, radius: 100 });
  const [walker, doomed] = [entities.spawn(Hero, heroAt(100.25)), entities.spawn(Hero, heroAt(0))];
  for (const x of [101, 100, 101, 99, 105, 125.25]) {
    walker.x = x;
    await tick();
  }
  entities.despawn(doomed);
  await tick();
  expect(ann.log.filter((line) => !line.startsWith('change'))).toEqual([
    'enter 2',
    'enter 1',
    'hidden 1',
    'despawned 2',
  ]);
});

test('a view has what it owns and what is global however far, and with no centre, everything', async () => {
  const { entities, enter, tick } = await startWorld();
  const ann = await enter();
  const [pet, stranger] = [{ owner: ann.session }, {}].map((options) => entities.spawn(Hero, heroAt(9999), options));
  const score = entities.spawn(Score, { red: 3 });
  const camera = { x: 0, y: 0 };
  entities.setView(ann.session, { around: camera, radius: 10 });
  await tick();
  expect([ann.ids(), ann.ids(Score)]).toEqual([[pet.id], [score.id]]);
  camera.x = 9990;
  await tick();
  expect(ann.ids()).toEqual([pet.id, stranger.id]);
  entities.clearView(ann.session);
  await tick();
  expect([ann.ids(), ann.ids(Score)]).toEqual([[], []]);
  entities.setView(ann.session);
  await tick();
  expect(entities.seenBy(ann.session, Hero)).toEqual([pet, stranger]);
  expect(ann.ids()).toEqual([pet.id, stranger.id]);
});

test('a game may measure distance on x and z', async () => {
  const fields = { x: t.f32, y: t.f32, z: t.f32 };
  const Bird = defineEntity({ name: 'Bird', type: 3, fields, position: ['x', 'z'] });
  const { entities, enter, tick } = await startWorld();
  const ann = await enter([Bird]);
  entities.setView(ann.session, { around: { x: 0, y: 500, z: 0 }, radius: 5 });
  const high = entities.spawn(Bird, { x: 3, y: 1000, z: 4 });
  entities.spawn(Bird, { x: 0, y: 0, z: 9 });
  await tick();
  expect([ann.ids(Bird), entities.near({ x: 0, z: 0 }, 5, Bird)]).toEqual([[high.id], [high]]);
});

test('a filter acts in the same tick, on global entities too, and not on owners', async () => {
  const { entities, service, enter, tick } = await startWorld();
  const [ann, bob] = [await enter(), await enter()];
  const rogue = entities.spawn(Hero, heroAt(0), { owner: ann.session });
  entities.spawn(Score, { red: 0 });
  for (const { session } of [ann, bob]) entities.setView(session);
  await tick();
  const sent = record(bob.session);
  const undo = [service.visible(Hero, (hero) => hero.hp > 1), service.visible(Score, (_, to) => to === ann.session)];
  Object.assign(rogue, { hp: 1, name: 'Secret plan' });
  entities.broadcast(Swing, { by: rogue.id }, { seeing: rogue });
  await tick();
  expect([ann.ids(), ann.ids(Score), ann.received(Swing)]).toEqual([[1], [2], [{ by: 1 }]]);
  expect([bob.ids(), bob.ids(Score), bob.received(Swing)]).toEqual([[], [], []]);
  expect(Buffer.concat(sent).includes('Secret')).toBe(false);
  for (const off of undo) off();
  await tick();
  expect([bob.entities.all(Hero), bob.ids(Score)]).toMatchObject([[{ name: 'Secret plan' }], [2]]);
});

test.each([
  ['throws', () => JSON.parse('{'), 'JSON'],
  ['is async', async () => true, 'must not be async'],
  ['spawns', (_, entities) => entities.spawn(Score, { red: 0 }), 'cannot spawn'],
])('a filter that %s hides the entity', async (_, filter, cause) => {
  const { entities, service, enter, tick, errors } = await startWorld();
  const ann = await enter();
  service.visible(Hero, (hero) => filter(hero, entities));
  entities.spawn(Hero, heroAt(0));
  entities.setView(ann.session);
  await tick();
  expect([ann.ids(), errors()[0]]).toEqual([[], expect.stringContaining(cause)]);
});

test('private fields reach the owner alone, and follow a change of owner', async () => {
  const { entities, enter, tick } = await startWorld();
  const [ann, bob] = [await enter(), await enter()];
  const chest = entities.spawn(Hero, heroAt(0, 0, { gold: 5 }), { owner: ann.session, keep: true });
  for (const { session } of [ann, bob]) entities.setView(session);
  const golds = () => [ann, bob].map((client) => client.entities.all(Hero)[0]?.gold);
  await tick();
  const sent = record(bob.session);
  chest.gold = 6;
  await tick();
  expect([golds(), sent]).toEqual([[6, undefined], []]);
  entities.setOwner(chest, bob.session);
  chest.gold = 7;
  await tick();
  expect([golds(), ann.entities.mine(Hero), entities.ownedBy(bob.session, Hero)]).toEqual([
    [undefined, 7],
    [],
    [chest],
  ]);
  await bob.leave();
  await expect.poll(() => entities.ownerOf(chest)).toBeUndefined();
  expect(entities.all(Hero)).toEqual([chest]);
});

test('a crowd of 5,000 enters over several ticks, nearest first', async () => {
  const { entities, enter } = await startWorld();
  const ann = await enter([]);
  for (let n = 0; n < 5000; n++) entities.spawn(Hero, heroAt(((n * 7919) % 5000) / 4));
  const [order, sent] = [[], record(ann.session)];
  ann.entities.on(Hero, { enter: ({ x }) => order.push(x) });
  entities.setView(ann.session, { around: { x: 0, y: 0 }, radius: 1250 });
  await expect.poll(() => order.length).toBe(5000);
  expect(sent.length).toBe(20);
  expect(order.every((x, index) => Math.abs(x - index / 4) < 1.5)).toBe(true);
});

describe('a broadcast to those who see an entity', () => {
  test('reaches them in order, after a new entity has come and before a despawned one goes', async () => {
    const { entities, enter, tick } = await startWorld();
    const [ann, far, actor] = [await enter(), await enter(), await enter()];
    for (const client of [ann, far, actor])
      entities.setView(client.session, { around: { x: client === far ? 999 : 0, y: 0 }, radius: 10 });
    ann.on(Swing, ({ by }) => ann.log.push(`swing ${by}`));
    const [first, second] = [entities.spawn(Hero, heroAt(0)), entities.spawn(Hero, heroAt(1))];
    for (const seeing of [second, first])
      entities.broadcast(Swing, { by: seeing.id }, { seeing, except: actor.session });
    await tick();
    entities.despawn(first);
    entities.broadcast(Swing, { by: first.id }, { seeing: first, except: actor.session });
    await tick();
    expect(ann.log).toEqual(['enter 1', 'enter 2', 'swing 2', 'swing 1', 'swing 1', 'despawned 1']);
    expect([far.received(Swing), actor.received(Swing)]).toEqual([[], []]);
  });
});

test('an idle world sends nothing, and a walker costs three bytes', async () => {
  const { entities, enter, tick } = await startWorld();
  const ann = await enter();
  const crowd = Array.from({ length: 100 }, (_, n) => entities.spawn(Hero, heroAt(n)));
  entities.setView(ann.session);
  await tick();
  const sent = record(ann.session);
  for (const one of crowd) Object.assign(one, { x: one.x + 0.01, hp: 100, name: 'Ann' });
  await tick();
  expect(sent).toEqual([]);
  for (const one of crowd) Object.assign(one, { x: one.x + 5, y: -5 });
  await tick();
  expect(Math.floor(sent[0].length / 100)).toBe(3);
});

test('no client can forge an entity frame on a relay channel', async () => {
  const { gate, entities, enter, tick } = await startWorld();
  const ann = await enter();
  entities.spawn(Hero, heroAt(0));
  entities.setView(ann.session);
  await tick();
  const forger = await joinTcp({
    ticket: async () =>
      (await fetch(`${gate.url}/lobby/tickets`, { method: 'POST', body: '{"channel":"test"}' })).json(),
  });
  for (const distribution of [0, 2, 3, 4])
    forger.send(frame([0, 0, 8], { tag: 255, subject: 4, distribution, destination: ann.id }));
  const relayed = new Promise((resolve) => ann.on('frame', resolve));
  forger.send(frame('after'));
  await relayed;
  expect(ann.log).toEqual(['enter 1']);
});

test('a channel whose protocol cannot carry entities says so', async () => {
  await expect(startWorld({ channels: [{ id: 'old', host: 'Test', protocol: 'feather' }] })).rejects.toThrow(
    'Entities travel in DarkRift frames, and channel "old" writes feather.',
  );
});
