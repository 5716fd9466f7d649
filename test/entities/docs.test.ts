import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { play, project } from '../plugins/support.ts';
import { typeErrorsIn } from '../support/type-check.ts';
import { virtualTime } from '../support/virtual-time.ts';

const filesOf = (page) =>
  Object.fromEntries(
    Array.from(readFileSync(page, 'utf8').matchAll(/```ts\n(\/\/ (\w+\.ts).*?)```/gs), ([, code, name]) => [
      name,
      code,
    ]),
  );
const files = filesOf('docs/guides/entities.md');
const smooth = filesOf('docs/guides/smooth-play.md');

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

test('in the example of smooth play, three shots at a runner send them back to the start', async () => {
  const { root } = project(smooth);
  const { Hero, Shoot } = await import(join(root, 'world.ts'));
  const { frame } = await import(join(root, 'game.ts'));
  const pass = virtualTime();
  const game = await play({ root, plugins: ['./arena.ts'] });
  const link = { lag: { roundTripMs: 150, jitterMs: 30 } };
  const [ann, bob] = [await game.join({}, link), await game.join({}, link)];
  const shots = [];
  let runner;
  const run = () => {
    frame(ann, { dx: 1, dy: 0 }, () => {});
    frame(bob, { dx: 0, dy: 0 }, (id, x, y) => id === 1 && (runner = { x, y }));
  };
  await pass(1000, run);
  for (let count = 0; count < 3; count++) {
    shots.push(bob.call(Shoot, runner));
    await pass(300, run);
  }
  expect(await Promise.all(shots)).toEqual([{ hit: true }, { hit: true }, { hit: true }]);
  expect(ann.entities.mine(Hero)[0]).toMatchObject({ y: 0, hp: 3 });
});

test('both type-check, and wrong uses do not', () => {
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
  const wrongInput = `import type { Client } from 'realmgate/client';
    import { Walk } from './world.js';
    // @ts-expect-error
    export const use = (client: Client) => client.entities.input(Walk, { dx: 1 });`;
  const inFolder = Object.entries({ ...smooth, 'wrong.ts': wrongInput }).map(([name, code]) => [
    `smooth/${name}`,
    code,
  ]);
  const all = { ...files, ...Object.fromEntries(inFolder), 'wrong.ts': wrong, 'package.json': '{ "type": "module" }' };
  expect(typeErrorsIn(project(all).root)).toEqual([]);
});
