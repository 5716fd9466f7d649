import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Entities, Game } from 'realmgate';
import { catalogOf, defineEntity, definePacket, generateCsharp, parseCatalog, t } from 'realmgate/packets';
import { describe, expect, test, vi } from 'vitest';
import { EntityCopies } from '../../src/client/entities.ts';
import { Beast, costlyFrames, damagedFrames, entityFrame } from '../entities/junk.ts';
import { runModel, shown, TYPES } from '../entities/model.ts';
import { Hero, heroAt } from '../entities/support.ts';
import { Random } from '../fuzz/random.ts';
import { unlessRefused } from '../fuzz/trial.ts';
import { startGate } from '../support/gate.js';
import { compile, fixture, hasMono, run, runtimeFiles } from '../support/mono.js';
import { scratch } from '../support/scratch.js';

const classesOf = (types) => generateCsharp(parseCatalog(JSON.stringify(catalogOf(types))));
const place = t.quantized(0.25);
const Fussy = defineEntity({ name: 'Fussy', type: 3, global: true, fields: { hp: t.u16, nick: t.optional(t.string) } });

/** Gives `ask(command)`, for a seated test/csharp/fixtures/Watcher.cs. */
async function startWatcher(url, types = [Hero, Fussy]) {
  const json = runtimeFiles().filter((path) => /Json(Reader|Writer)/.test(path));
  const sources = [fixture('Watcher.cs'), classesOf(types), ...json.map((path) => readFileSync(path, 'utf8'))];
  const { child, lines, exited } = run(await compile(...sources), [url]);
  async function ask(command) {
    child.stdin.write(`${command}\n`);
    return JSON.parse(await Promise.race([lines.next(), exited])).value;
  }
  return Object.assign(ask, { id: await ask('join') });
}

async function startWorld(config) {
  const gate = await startGate({ tick_rate: 200, ...config });
  const ask = await startWatcher(gate.url);
  const channel = gate.use(Game).channels.get('one');
  const [session, entities] = [channel.sessions.get(ask.id), gate.use(Entities).of(channel)];
  entities.setView(session);
  const isSent = (type) => expect.poll(() => entities.seenBy(session, type).length).toBeGreaterThan(0);
  return { gate, ask, session, entities, isSent, log: () => expect.poll(() => ask('log')) };
}

describe.skipIf(!hasMono)('entities in C#', () => {
  test(
    'every client holds what the server says that it sees',
    () =>
      runModel({
        seed: Number(process.env.MODEL_SEED ?? 3),
        rounds: Number(process.env.MODEL_STEPS ?? 30),
        transport: 'tcp',
        async connect(url) {
          const ask = await startWatcher(url, TYPES);
          await ask('watch Unit Flag');
          const show = ({ type, id, isMine, fields }) => {
            if (!isMine) expect([fields.gold ?? 0, fields.bag ?? null]).toEqual([0, null]);
            return shown(
              TYPES.find(({ name }) => name === type),
              { id, ...fields },
              isMine,
            );
          };
          return { id: ask.id, leave: () => ask('leave'), copies: async () => (await ask('copies')).map(show) };
        },
      }),
    120_000,
  );

  test('enter, change and leave in order with packets, with the reason', async () => {
    const { ask, session, entities, log } = await startWorld();
    const [Before, After] = [1, 2].map((tag) => definePacket({ name: `P${tag}`, tag, subject: 0 }));
    await ask('watch Hero');
    const [ann, bob, cid] = [0, 1, 2].map((x) => entities.spawn(Hero, heroAt(x)));
    session.send(Before, {});
    entities.broadcast(After, {}, { seeing: ann });
    await log().toEqual(['frame 1', 'enter 1', 'enter 2', 'enter 3', 'frame 2']);
    entities.setView(session, { around: cid, radius: 50 });
    entities.despawn(ann);
    bob.x = 999;
    cid.hp--;
    await log().toContain('change 3');
    await ask('leave');
    expect((await ask('log')).slice(5)).toEqual(['Despawned 1', 'Hidden 2', 'change 3', 'Closed 3', 'closed left']);
  });

  test('a type that is first asked for late has the present', async () => {
    const { ask, session, entities, isSent, log } = await startWorld();
    const hero = entities.spawn(Hero, heroAt(1, 2, { gold: 7 }), { owner: session });
    await isSent(Hero);
    Object.assign(hero, { x: 5.25, name: 'Annabel' });
    entities.broadcast(definePacket({ name: 'Done', tag: 1, subject: 0 }), {}, { seeing: hero });
    await log().toEqual(['frame 1']);
    await ask('watch Hero');
    const fields = { x: 5.25, y: 2, hp: 100, name: 'Annabel', gold: 7 };
    expect(await ask('copies')).toEqual([{ type: 'Hero', id: hero.id, isMine: true, fields }]);
  });

  test.each([
    [{ fields: { hp: t.u8 } }, 'its field "hp" has the type {"bytes":1,"kind":"int","signed":false}'],
    [{ fields: {} }, 'it has no field "hp"'],
    [{ fields: {}, private: { hp: t.u16 } }, 'its field "hp" is private'],
    [{ name: 'Other', fields: { hp: t.u16 } }, 'its type 3 is Other'],
  ])('a declaration that no longer fits is an error (%#)', async (change, mismatch) => {
    let declared = defineEntity({ name: 'Fussy', type: 3, global: true, fields: { more: t.f32, hp: t.u16 } });
    const modules = [({ use }) => ({ init: () => use(Entities).declare(declared) })];
    const { gate, ask, entities, log } = await startWorld({ plugins: [{ name: 'types', modules }] });
    await ask('watch Fussy');
    const later = defineEntity({ name: 'Fussy', type: 3, global: true, ...change });
    const error = `The server declares Fussy differently: ${mismatch}. This client sees none of them.`;
    if (change.name) {
      await gate.admin.unloadPlugin({ name: 'types' });
      entities.spawn(later, { hp: 1 });
      return log().toEqual([error]);
    }
    entities.spawn(declared, { more: 1, hp: 9 });
    await expect.poll(() => ask('copies')).toMatchObject([{ fields: { hp: 9, nick: null } }]);
    declared = later;
    await gate.admin.reloadPlugin({ name: 'types' });
    await log().toEqual(['enter 1', 'Incompatible 1', error]);
  });

  test('a game that does not poll falls behind, and then gets the present', async () => {
    let ticks = 0;
    const crowd = [];
    const execute = () => crowd.forEach((one) => Object.assign(one, { name: String(ticks++).padEnd(100) }));
    const plugins = [{ name: 'walking', modules: [() => ({ execute })] }];
    const { ask, session, entities } = await startWorld({ plugins, limits: { resume_bytes: 65_536 } });
    await ask('watch Hero');
    await ask('freeze');
    const sent = vi.spyOn(session, 'sendFrame');
    for (let x = 0; x < 50; x++) crowd.push(entities.spawn(Hero, heroAt(x)));
    await expect.poll(() => session.isBehind).toBe(true);
    const [ticksThen, framesThen] = [ticks, sent.mock.calls.length];
    await expect.poll(() => ticks - ticksThen).toBeGreaterThan(50 * 50);
    expect(sent.mock.calls.length - framesThen).toBeLessThan(5);
    const names = crowd.splice(0).map(({ name }) => name);
    await ask('thaw');
    await expect.poll(async () => (await ask('copies')).map(({ fields }) => fields.name)).toEqual(names);
    expect(session.hasEnded).toBe(false);
  });

  test('a moving crowd allocates nothing, also when the game enumerates it', async () => {
    const fields = { x: place, y: place, z: t.f32, facing: t.angle, state: t.enum(['idle', 'walk']), name: t.string };
    const more = { aim: t.struct({ x: t.f32, y: t.f32 }), target: t.optional(t.varuint) };
    const [Walker, Unasked] = ['Walker', 'Unasked'].map((name, type) =>
      defineEntity({ name, type, fields: { ...fields, ...more } }),
    );
    const crowd = [];
    const valuesAt = (x) => ({
      x,
      y: -x,
      z: x,
      facing: x,
      state: x % 2 ? 'idle' : 'walk',
      name: 'Ann',
      aim: { x, y: x },
      target: x % 100,
    });
    const walking = ({ use }) => ({
      init() {
        use(Game).onJoin((session) => {
          const entities = use(Entities).of(session.channel);
          for (let x = 0; x < 250; x++)
            crowd.push(entities.spawn(x < 200 ? Walker : Unasked, valuesAt(x), { owner: x < 2 ? session : undefined }));
          entities.setView(session);
        });
      },
      execute: () => crowd.forEach((one) => Object.assign(one, valuesAt(one.x + 1))),
    });
    const program = await compile(fixture('Crowd.cs'), classesOf([Walker]));
    const gate = await startGate({ tick_rate: 100, plugins: [{ name: 'walking', modules: [walking] }] });
    expect(await run(program, [gate.url]).exited).toEqual(['0 bytes, 200 drawn, 2 mine']);
  });

  test('junk ends the session with an error that says why', async () => {
    const { ask, session, entities, log } = await startWorld();
    await ask('watch Hero');
    entities.spawn(Hero, heroAt(0));
    await log().toEqual(['enter 1']);
    session.sendFrame(Buffer.concat([entityFrame([0, 1, 6, 6]), entityFrame([0, 1, 8])]));
    const why = 'The server sent what this client cannot read. An entity frame goes past the end of the view.';
    await log().toEqual(['enter 1', 'Closed 1', `closed protocol ${why}`]);
  });

  test.each(['early', 'late'])(
    'junk is refused as in TypeScript, in memory that follows its size (asked %s)',
    async (when) => {
      const damaged = Array.from({ length: 1500 }, (_, seed) => damagedFrames(new Random(seed)));
      const sessions = [...damaged, ...costlyFrames.map(({ frames }) => frames)];
      const file = join(scratch(), 'sessions');
      writeFileSync(
        file,
        sessions.map((frames) => frames.map((frame) => frame.toString('base64')).join(' ')).join('\n'),
      );
      const lines = await run(await compile(fixture('Replay.cs'), classesOf([Beast])), [file, when]).exited;
      const faults = sessions.flatMap((frames, index) => {
        const [, bytes, outcome] = /^(\d+) (.*)/.exec(lines[index]);
        const copies = new EntityCopies({ report() {} });
        if (when === 'early') copies.all(Beast);
        const isTaken = unlessRefused(() => (frames.forEach((frame) => copies.receive(frame)), true));
        const ids = isTaken && unlessRefused(() => copies.all(Beast).map(({ id }) => id));
        // For junk in a value that was kept for later, C# leaves that entity out and raises `Error`.
        const isAlike = ids ? outcome === `ids ${ids.join()}` : outcome.startsWith(isTaken ? 'ids' : 'An entity frame');
        const isSmall = bytes < 100_000 + 100 * Buffer.concat(frames).length;
        return isAlike && isSmall ? [] : `${index}: ${lines[index].slice(0, 200)}`;
      });
      expect(faults).toEqual([]);
      costlyFrames.forEach(({ error }, index) => expect(lines[damaged.length + index]).toMatch(new RegExp(error)));
    },
  );
});
