import { inspect } from 'node:util';
import fc from 'fast-check';
import { Game } from 'realmgate';
import { binaryFormatter, defineEntity, gbk, t } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { Hero, heroAt, Score, startWorld } from './support.ts';

const item = t.struct({ name: t.string, tags: t.array(t.u8) });
const Chest = defineEntity({
  name: 'Chest',
  type: 9,
  global: true,
  fields: { items: t.array(item), buffs: t.map(t.string, item), stats: t.optional(item), blob: t.bytes() },
});
const sword = () => ({ name: 'sword', tags: [1] });
const chestValues = () => ({
  items: [sword(), sword()],
  buffs: new Map([['a', sword()]]),
  stats: sword(),
  blob: Uint8Array.of(1),
});
const plain = (value) =>
  inspect(value, { depth: 9, sorted: true })
    .replaceAll(/WatchedMap(\(\d+\)) \[Map\]|WatchedMap(\(\d+\))/g, 'Map$1$2')
    .replaceAll(/\s+/g, '');

async function watching(types) {
  const world = await startWorld();
  const ann = await world.enter(types);
  world.entities.setView(ann.session);
  return { ...world, ann };
}

describe('a declaration', () => {
  const fields = { x: t.f32, y: t.f32 };
  test.each([
    [{ fields: { hp: t.u8 } }, 'Its position needs a number named "x"'],
    [{ fields: { ...fields, y: t.string } }, 'needs a number named "y"'],
    [{ fields, position: ['x'] }, '`position` names two fields'],
    [{ fields, position: ['x', 'y'], global: true }, 'not both'],
    [{ fields, type: 1.5 }, '`type` is a whole number'],
    [{ fields: { ...fields, id: t.u8 } }, 'its own `id`'],
    [{ fields, private: { x: t.u8 } }, '"x" is in both'],
    [{ fields: { ...fields, hp: 100 } }, 'must be a field type'],
    [{ fields: { ...fields, gap: t.padding(2) } }, 'has no value'],
    [{ fields, hidden: {} }, '"hidden" is not one of'],
    [{}, '`fields` is an object'],
  ])('%# that is wrong names the cause', (keys, cause) => {
    expect(() => defineEntity({ name: 'Imp', type: 1, ...keys })).toThrow(cause);
  });
});

test('every field type arrives, at first and after a change, in any of 60 fields', async () => {
  const kinds = [
    [t.u8, 1, 255],
    [t.be.i24, -5, 70_000],
    [t.u64, 1n, 2n ** 64n - 1n],
    [t.f32, 0.5, NaN],
    [t.f64, 0.1, -Infinity],
    [t.bool, false, true],
    [t.varuint, 0, 2 ** 53 - 1],
    [t.varint, -1, -(2 ** 53) + 1],
    [t.quantized(0.1), -4e14, 0.3],
    [t.angle, 0, -Math.PI],
    [t.string, '', '勇'.repeat(200)],
    [t.char, 'a', '勇'],
    [t.decimal, '1', '-12.50'],
    [t.enum(['idle', 'walk']), 'idle', 'walk'],
    [t.optional(t.u8), 3, undefined],
    [t.bytes('rest'), Uint8Array.of(), Uint8Array.of(1, 2)],
    [t.repeat({ n: t.u8 }), [{ n: 1 }], [{ n: 2 }, { n: 3 }]],
    [t.array(t.u16, 2), [1, 2], [3, 4]],
    [gbk(t.u8), '勇', '勇者'],
    [binaryFormatter('int32[]'), [1], [2, 3]],
  ];
  const sixty = [...kinds, ...kinds, ...kinds];
  const column = (at) => Object.fromEntries(sixty.map((kind, index) => [`f${index}`, kind[at]]));
  const Wide = defineEntity({ name: 'Wide', type: 300, global: true, fields: column(0) });
  const { entities, ann, enter, tick, errors } = await watching([Wide]);
  const late = await enter([]);
  entities.setView(late.session);
  const wide = entities.spawn(Wide, column(1));
  const expected = { id: 1, ...column(1) };
  for (const [name, value] of [[], ...Object.entries(column(2))]) {
    if (name) expected[name] = wide[name] = value;
    await tick();
    expect(ann.entities.all(Wide)).toEqual([expected]);
  }
  // It has kept in step without knowing the type.
  expect([late.entities.all(Wide), errors()]).toEqual([[expected], []]);
});

test('the server reads back what it assigned, so small steps add up', async () => {
  const { entities, ann, tick } = await watching();
  const hero = entities.spawn(Hero, heroAt(0));
  for (let step = 0; step < 8; step++) await tick((hero.x += 0.0625));
  expect([hero.x, ann.entities.all(Hero)[0].x]).toEqual([0.5, 0.5]);
  expect([JSON.parse(JSON.stringify(hero)), inspect(hero)]).toEqual([{ id: 1, ...heroAt(0.5) }, inspect({ ...hero })]);
});

test('a change inside an array, a map, a struct or bytes reaches clients, also through a kept reference', async () => {
  const { entities, ann, tick } = await watching([Chest]);
  const chest = entities.spawn(Chest, chestValues());
  const { items, buffs, stats, blob } = chest;
  const second = items[1];
  const changes = [
    () => items.push(sword()),
    () => items[2].tags.push(7),
    () => items.splice(0, 1),
    () => (second.name = 'axe'),
    () => items.reverse(),
    () => (chest.items = items.filter((one) => one === second)),
    () => second.tags.unshift(9),
    () => (chest.items.length = 0),
    () => buffs.set('b', sword()),
    () => buffs.get('b').tags.pop(),
    () => buffs.delete('a'),
    () => buffs.clear(),
    () => Object.assign(stats, { name: 'shield' }),
    () => (blob[0] = 2),
  ];
  await tick();
  for (const change of changes) {
    const before = plain(ann.entities.all(Chest)[0]);
    await tick(change());
    expect(plain(ann.entities.all(Chest)[0]), String(change)).not.toBe(before);
    expect(plain(ann.entities.all(Chest)[0])).toBe(plain({ ...chest }));
  }
  expect(() => Object.defineProperty(stats, 'name', { get: () => 'sly' })).toThrow(TypeError);
});

test('a value that does not fit is an error that names the entity and the field, and the world goes on', async () => {
  const { entities, ann, tick, errors } = await watching([Hero, Chest]);
  expect(() => entities.spawn(Hero, heroAt(0, 0, { hp: undefined }))).toThrow('Hero.hp is missing');
  const [hero, other] = [entities.spawn(Hero, heroAt(0)), entities.spawn(Hero, heroAt(0))];
  const chest = entities.spawn(Chest, chestValues());
  await tick();
  Object.assign(hero, { hp: -1, x: NaN, name: 'Bob' });
  chest.items[1].tags.push(256);
  other.x = 1;
  await tick();
  expect(errors()).toEqual([
    expect.stringMatching(/^Entity 1: Hero.x must be a finite number.*NaN/),
    'Entity 1: Hero.hp must be a whole number from 0 to 65535, not -1.',
    'Entity 3: Chest.items[1].tags[1] must be a whole number from 0 to 255, not 256.',
  ]);
  expect(ann.entities.all(Hero)).toMatchObject([{ x: 0, hp: 100, name: 'Bob' }, { x: 1 }]);
  await tick(Object.assign(hero, { hp: 5, x: 2 }));
  expect(ann.entities.all(Hero)[0]).toMatchObject({ x: 2, hp: 5 });
});

test('writes to a despawned entity are ignored, and server-only data hangs on an entity', async () => {
  const { gate, entities, ann, tick } = await watching();
  const brain = gate.use(Game).state('brain', () => ({ anger: 0 }));
  const ghost = entities.spawn(Hero, heroAt(1));
  brain(ghost).anger++;
  entities.despawn(ghost);
  const heir = entities.spawn(Hero, heroAt(2));
  ghost.x = 50;
  entities.despawn(ghost);
  await tick();
  expect([ghost.x, brain(ghost), brain(heir), ann.log]).toEqual([1, { anger: 1 }, { anger: 0 }, ['enter 2']]);
  expect([entities.get(Hero, 1), entities.get(Hero, 2), entities.get(Score, 2)]).toEqual([undefined, heir, undefined]);
});

test('near finds exactly those in range, at any scale and straight after a move', async () => {
  const { entities } = await startWorld();
  const Dot = defineEntity({ name: 'Dot', type: 5, fields: { x: t.f64, y: t.f64 } });
  entities.spawn(Score, { red: 0 });
  const points = fc.array(fc.tuple(fc.integer({ min: -50, max: 50 }), fc.integer({ min: -50, max: 50 })), {
    size: 'large',
    maxLength: 300,
  });
  const scales = fc.constantFrom(1e-9, 0.01, 1, 1000, 1e12, 1e100);
  fc.assert(
    fc.property(
      points,
      scales,
      fc.constantFrom(0, 1, 7, 30, Infinity),
      fc.constantFrom(0, 2 ** 15, 1e9),
      (all, scale, reach, shift) => {
        const dots = all.map(() => entities.spawn(Dot, { x: 0, y: 0 }));
        entities.near({ x: 0, y: 0 }, reach * scale);
        all.forEach(([x, y], index) => Object.assign(dots[index], { x: (x + shift) * scale, y: y * scale }));
        for (const centre of dots.slice(0, 5)) {
          const isNear = ({ x, y }) => (x - centre.x) ** 2 + (y - centre.y) ** 2 <= (reach * scale) ** 2;
          const found = entities.near(centre, reach * scale).map(({ id }) => id);
          expect(found.sort((a, b) => a - b)).toEqual(dots.filter(isNear).map(({ id }) => id));
        }
        dots.forEach(entities.despawn);
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});

test('a wrong argument is named', async () => {
  const channels = ['a', 'b'].map((id) => ({ id, host: 'Test' }));
  const { gate, entities, service, enter } = await startWorld({ channels });
  const { session } = await enter();
  const [hero, score] = [entities.spawn(Hero, heroAt(0)), entities.spawn(Score, { red: 0 })];
  const elsewhere = service.of(gate.use(Game).channels.get('b'));
  expect(() => service.of('a')).toThrow('Expected a channel');
  expect(() => entities.spawn('Hero', {})).toThrow('made by defineEntity');
  expect(() => entities.despawn(hero.id)).toThrow('Expected an entity, not 1');
  expect(() => elsewhere.despawn(hero)).toThrow('Hero 1 is not an entity of channel "b"');
  expect(() => elsewhere.setView(session)).toThrow('Expected a session of channel "b"');
  expect(() => entities.setView(session, { around: hero })).toThrow('A radius is a number from 0, not undefined');
  expect(() => entities.setView(session, { radius: 5 })).toThrow('A place is');
  expect(() => entities.setView(session, { around: score, radius: 5 })).toThrow('not global');
  expect(() => entities.all(defineEntity({ name: 'Imp', type: 1, fields: {}, global: true }))).toThrow(
    'both have the type 1',
  );
});
