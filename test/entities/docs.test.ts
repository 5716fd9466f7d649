import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { play, project } from '../plugins/support.ts';
import { typeErrorsIn } from '../support/type-check.ts';

const page = readFileSync('docs/entities.md', 'utf8');
const files = Object.fromEntries(
  Array.from(page.matchAll(/```ts\n(\/\/ (\w+\.ts).*?)```/gs), ([, code, name]) => [name, code]),
);

test('the example of the entities page plays', async () => {
  const { root } = project(files);
  const game = await play({ root, plugins: ['./forest.ts'] });
  const { Hero, Sneak, Wolf } = await import(join(root, 'world.ts'));
  const { watchHeroes, drawFrame } = await import(join(root, 'game.ts'));
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());

  const [ann, bob] = [await game.join(), await game.join()];
  watchHeroes(ann);
  await game.tick();
  bob.send(Sneak);
  await bob.flush();
  await game.tick();
  drawFrame(ann);
  expect(log.mock.calls.flat()).toEqual([
    'Hero 1 appears',
    'Hero 2 appears',
    'Hero 2 is hidden',
    expect.stringMatching(/^Wolf 2 is at/),
  ]);
  expect(bob.entities.mine(Hero)[0].items).toEqual(['torch', 'cloak']);
  expect(ann.entities.all(Wolf)[0].x).toBeLessThan(60);
});

test('it type-checks, and wrong uses do not', () => {
  const wrong = `import type { ChannelEntities } from 'realmgate';
    import type { Client } from 'realmgate/client';
    import { defineEntity, t } from 'realmgate/packets';
    import { Hero, Wolf } from './world.js';
    export function use(entities: ChannelEntities, client: Client) {
      // @ts-expect-error
      entities.spawn(Wolf, { x: 0 });
      // @ts-expect-error
      entities.spawn(Wolf, { x: 0, y: 0 }).name = 'Grey';
      // @ts-expect-error
      defineEntity({ name: 'Bird', type: 3, fields: { x: t.f32, y: t.f32 }, position: ['x', 'z'] });
      for (const hero of client.entities.all(Hero)) {
        // @ts-expect-error
        hero.x = 1;
        // @ts-expect-error
        hero.items.length;
      }
      entities.near({ x: 0, y: 0 }, 5).map(({ id }) => id);
    }`;
  expect(typeErrorsIn(project({ ...files, 'wrong.ts': wrong, 'package.json': '{ "type": "module" }' }).root)).toEqual(
    [],
  );
});
