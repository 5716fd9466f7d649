import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PLAYERS_TABLE, Store } from '../../src/store/index.ts';
import { Bag, startGame } from '../players/support.ts';
import { realmgate } from '../support/command.ts';
import { scratch } from '../support/scratch.ts';
import { hasSmallDisks, launch, seatTwo, smallDisk, startCommand } from './support.ts';

const external = (id) => ({ id, host: 'Far', name: id, ip: '127.0.0.1', port: 1, max_connections: 1 });
const idsIn = async (gate) => JSON.parse((await gate.rest('GET', '/admin/channels')).text).map(({ id }) => id);

async function stop({ running }) {
  running.child.kill();
  return running.exited;
}

/** Adds channels until the store refuses one, since it first uses up its own free pages. */
async function writeUntilRefused(gate) {
  for (const added = []; ;) {
    const id = `far-${added.length}`;
    const refusal = await gate.rest('POST', '/admin/channels', external(id));
    if (refusal.status >= 300) return { added, refusal };
    added.push(id);
  }
}

describe.skipIf(!hasSmallDisks)('on a full disk', () => {
  test('players join and play, a change is refused with the cause, and writing resumes with room', async () => {
    const disk = await smallDisk();
    const config = { data: join(disk.path, 'data') };
    const gate = await startCommand(config);
    const expectPlay = await seatTwo(gate);
    disk.fill();
    const { added, refusal } = await writeUntilRefused(gate);
    expect(refusal).toEqual({ status: 503, text: expect.stringContaining('No space left on device') });
    expect(await gate.rest('GET', '/readyz')).toMatchObject({ status: 503 });
    const before = gate.running.output.length;
    for (let n = 0; n < 100; n++) await gate.rest('POST', '/admin/channels', external(`more-${n}`));
    await (
      await seatTwo(gate)
    )();
    await expectPlay();
    expect(gate.running.output.slice(before).split('\n').length, gate.running.output).toBeLessThan(40);

    disk.makeRoom();
    await expect
      .poll(async () => (await gate.rest('POST', '/admin/channels', external('last'))).status)
      .toBeLessThan(300);
    expect(await gate.rest('GET', '/readyz')).toMatchObject({ status: 200 });
    expect(await stop(gate)).toBe(0);
    expect(await idsIn(await startCommand(config))).toEqual(expect.arrayContaining([...added, 'last']));
  });

  test('a save is refused and made later, and a stop that cannot keep a player says that it is lost', async () => {
    const disk = await smallDisk();
    const gate = await startGame(undefined, { store: undefined, data: join(disk.path, 'data') });
    await gate.join('ann');
    const ann = gate.players.find('ann');
    function loot() {
      disk.fill();
      ann.get(Bag).items.push('x'.repeat(200_000));
    }
    loot();
    await expect(ann.save()).rejects.toMatchObject({ code: 'unavailable' });
    disk.makeRoom();
    await expect
      .poll(async () => (await gate.use(Store).get(PLAYERS_TABLE, 'ann')).features.bag.data.items.length)
      .toBe(1);
    loot();
    await expect(gate.stop()).rejects.toThrow(/1 player\. It is lost, since .*no space left/);
  });

  test('the log loses its lines, and goes on when there is room', async () => {
    const disk = await smallDisk();
    const log = join(disk.path, 'log');
    const gate = await startCommand({ store: 'memory' }, `exec >>${log}`);
    const expectPlay = await seatTwo(gate);
    disk.fill();
    for (let n = 0; n < 100; n++) await gate.rest('POST', '/admin/channels', external(`far-${n}`));
    expect(readFileSync(log, 'utf8')).not.toContain('far-99');
    await expectPlay();
    disk.makeRoom();
    await gate.rest('POST', '/admin/channels', external('last'));
    await expect.poll(() => readFileSync(log, 'utf8')).toContain('"last"');
  });

  test.each([
    ['a new folder', (data) => rmSync(data, { recursive: true })],
    ['a folder with no store', (data) => ['store.mdb', 'store.mdb-lock'].forEach((name) => rmSync(join(data, name)))],
    ['a store that was copied alone', (data) => rmSync(join(data, 'store.mdb-lock'))],
    // A start removes that note, which would make room.
    [
      'a folder with no admin token',
      (data) => ['admin-token', 'store.mdb-sound'].forEach((name) => rmSync(join(data, name), { force: true })),
    ],
  ])('a start with %s says so', async (_, prepare) => {
    const disk = await smallDisk();
    const data = join(disk.path, 'data');
    await stop(await startCommand({ data }));
    prepare(data);
    disk.fill();
    const start = launch({ data }, undefined, {});
    expect(await start.exited, start.output).toBe(1);
    expect(start.output).toMatch(/no space left on device/i);
    expect(start.output).toContain(data);
    disk.makeRoom();
    expect(await idsIn(await startCommand({ data }))).toEqual(['one']);
  });

  test('an export says so, and leaves no file', async () => {
    const disk = await smallDisk();
    const cwd = scratch();
    await stop(await startCommand({ data: join(cwd, 'data') }));
    const backups = join(disk.path, 'backups');
    mkdirSync(backups);
    disk.fill();
    writeFileSync(join(cwd, 'realmgate.yaml'), 'data: data');
    const command = realmgate(['export', join(backups, 'backup.jsonl')], { cwd });
    expect(await command.exited).toBe(1);
    expect(command.output).toMatch(/backup.jsonl cannot be written: .*no space left/);
    expect(readdirSync(backups)).toEqual([]);
  });
});

test('a start on a store that is cut short names the file, and what to do', async () => {
  const data = scratch();
  await stop(await startCommand({ data }));
  const file = join(data, 'store.mdb');
  truncateSync(file, statSync(file).size / 2);
  const start = launch({ data });
  expect(await start.exited).toBe(1);
  expect(start.output).toContain(`${file} cannot be opened: it is damaged (LMDB cannot read it). Move it away`);
});
