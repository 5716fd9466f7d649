import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { catalogOf, parseCatalog, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { packets, project } from '../support/packets-command.ts';
import { goodFrames } from './junk.ts';
import { Hero, Score } from './support.ts';

test('a catalog holds entity types, and one without them has no such key', () => {
  const catalog = catalogOf([Hero, Score]);
  expect(catalog).toEqual({ version: 1, packets: [], entities: [Hero.description, Score.description] });
  expect(parseCatalog(JSON.stringify(catalog))).toEqual(catalog);
  expect(parseCatalog('{"version":1,"packets":[]}')).toStrictEqual({ version: 1, packets: [] });
});

test.each([
  [{ type: 70_000 }, 'wrong at entities[0].type'],
  [{ private: Hero.description.fields }, 'wrong in Hero: It has "x" twice.'],
  [{ private: [{ name: 'gap', type: t.padding(1).type }] }, 'wrong in Hero: The field "gap" has no value.'],
])('a wrong entity type is refused (%#)', (change, message) => {
  expect(() => parseCatalog(catalogOf([{ ...Hero.description, ...change }]))).toThrow(message);
});

test('the commands find the entity types in a file, and decode the frames of a session', async () => {
  const folder = project({
    'world.ts': `import { defineEntity, t } from 'realmgate/packets';
      defineEntity({ name: 'Wolf', type: 2, fields: { x: t.f32, y: t.f32 } });`,
    'session.hex': goodFrames.map((frame) => frame.toString('hex')).join('\n'),
  });
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const { out, err } = await packets(folder, ['catalog', 'world.ts', '--out', 'catalog.json']);
  expect(out + err).toContain('Wrote 1 entity type, 0 packets');
  expect(JSON.parse(read('catalog.json')).entities).toMatchObject([{ name: 'Wolf', position: ['x', 'y'] }]);
  await packets(folder, ['csharp', 'catalog.json', '--out', 'World.cs']);
  expect(read('World.cs')).toContain('class Wolf : global::Realmgate.EntityCopy');

  const decoded = await packets(folder, ['decode', '--catalog', 'catalog.json', '--file', 'session.hex', '--json']);
  const frames = JSON.parse(decoded.out);
  expect(frames.map(({ variant }) => variant)).toEqual([
    '3 entered',
    '3 changed',
    '1 entered',
    '2 changed, 1 left',
    '1 changed, 1 left',
  ]);
  expect(frames[1].fields).toEqual([
    { name: 'Beast 1 changed', value: { x: 1.25, y: -0.75 } },
    { name: 'Beast 2 (own) changed', value: { hp: 90, title: null } },
    { name: 'Beast 3 changed', value: { x: 51 } },
  ]);
});
