import { defineEntity, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { playProject, source } from '../plugins/support.ts';

const impOf = (fields) => defineEntity({ name: 'Imp', type: 1, fields: { x: t.f32, y: t.f32, ...fields } });

/** One imp, which is kept in `state`. `more` is the text of its other fields. */
const plugin = ({ more = 'hp: t.u8', values = 'hp: 9', init = '', execute = '' } = {}) =>
  source(
    'imps',
    `init() {
      c.use(rg.Game).onJoin((session) => {
        const entities = c.use(rg.Entities).of(session.channel);
        c.state.imp ??= entities.spawn(Imp, { x: 0, y: 0, ${values} });
        entities.setView(session, { around: c.state.imp, radius: 5 });
      });
      ${init}
    },
    execute() { const { imp } = c.state; if (imp) { ${execute} } }`,
    `import { defineEntity } from 'realmgate/packets';
     const Imp = defineEntity({ name: 'Imp', type: 1, fields: { x: t.f32, y: t.f32, ${more} } });`,
  );

async function start(Imp = impOf({ hp: t.u8 })) {
  const game = await playProject({ 'imps.ts': plugin() }, { tick_rate: 200 });
  const client = await game.join();
  const log = [];
  client.on('error', ({ message }) => log.push(message));
  client.entities.on(Imp, { enter: () => log.push('enter'), leave: (_, reason) => log.push(reason) });
  await game.tick();
  async function reload(changes) {
    game.write('imps.ts', plugin(changes));
    await game.reload('imps');
    await game.tick();
  }
  return { ...game, reload, log, imps: () => client.entities.all(Imp) };
}

test('entities and views survive a reload, and filters are swapped with their plugin', async () => {
  const { reload, imps, log } = await start();
  await reload({ execute: 'imp.hp = 5;' });
  expect([imps(), log]).toEqual([[{ id: 1, x: 0, y: 0, hp: 5 }], ['enter']]);
  await reload({ init: 'c.use(rg.Entities).visible(Imp, () => false);' });
  await reload();
  expect(log).toEqual(['enter', 'hidden', 'enter']);
});

test('a reload may add and reorder fields, which old clients step over and new ones get', async () => {
  const { reload, imps, log, join, tick } = await start();
  const more = 'mood: t.string, mana: t.varuint, hp: t.u8';
  await reload({ more, init: 'c.state.imp.mana = 300;', execute: 'imp.x = 1; imp.hp = 4;' });
  expect([imps(), log]).toEqual([[{ id: 1, x: 1, y: 0, hp: 4 }], ['enter']]);
  const newer = await join();
  await tick();
  expect(newer.entities.all(impOf({ mood: t.string, mana: t.varuint }))).toEqual([
    { id: 1, x: 1, y: 0, mood: '', mana: 300 },
  ]);
});

test('a client is told when a reload changes a field that it reads, and recovers when that is undone', async () => {
  const { reload, imps, log } = await start();
  await reload({ more: 'hp: t.u16' });
  expect(imps()).toEqual([]);
  await reload();
  expect(imps()).toMatchObject([{ hp: 9 }]);
  expect(log).toEqual([
    'enter',
    'incompatible',
    expect.stringContaining('declares Imp differently: its field "hp"'),
    'enter',
  ]);
});

test('a reload that fails leaves the declaration as it was', async () => {
  const { reload, imps, log, tick } = await start();
  await expect(reload({ more: '', init: 'throw new Error("no");' })).rejects.toThrow('no');
  await tick();
  expect([imps(), log]).toMatchObject([[{ hp: 9 }], ['enter']]);
});

test.each([
  ['has a field that the server lacks', impOf({ mana: t.u8 }), 'it has no field "mana"'],
  ['has another type for a field', impOf({ hp: t.i8 }), 'its field "hp" has the type'],
  [
    'gives the number another name',
    defineEntity({ name: 'Orc', type: 1, fields: {}, global: true }),
    'its type 1 is Imp',
  ],
  [
    'gives the name another number',
    defineEntity({ name: 'Imp', type: 2, fields: {}, global: true }),
    'its type 1 is Imp',
  ],
])('a client whose declaration %s is told once, and misreads nothing', async (_, Other, cause) => {
  const { imps, log, tick } = await start(Other);
  await tick();
  expect([imps(), log]).toEqual([[], [expect.stringContaining(cause)]]);
});

test('a client may declare an optional field that the server lacks', async () => {
  const { imps, log } = await start(impOf({ title: t.optional(t.string).note({ doc: 'Later.' }) }));
  expect([imps(), log]).toEqual([[{ id: 1, x: 0, y: 0 }], ['enter']]);
});
