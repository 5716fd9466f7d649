import { spawnSync } from 'node:child_process';
import { closeSync, constants, existsSync, openSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { realpathSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EmbeddedStore } from '../../src/store/embedded/embedded-store.js';
import { LMDB_OPTIONS, openLmdb } from '../../src/store/embedded/lmdb-file.js';
import { ReaderProcess } from '../../src/store/embedded/reader-process.js';
import { exportStore, PLAYERS_TABLE } from '../../src/store/index.js';
import { scratch } from '../support/scratch.js';
import { holder, instance, started } from './support.js';

async function filled() {
  const data = scratch();
  const { runtime, store } = await started({ data });
  await store().put(
    PLAYERS_TABLE,
    Array.from({ length: 2000 }, (_, n) => ({ doc: { id: `${n}`, filler: 'x'.repeat(100) } })),
  );
  await runtime.stop();
  return { data, file: join(data, 'store.mdb') };
}

test('has every acknowledged write after kill -9', async () => {
  const data = scratch();
  const writer = await holder(data);
  await expect.poll(() => writer.lines.length).toBeGreaterThan(30);
  await writer.kill();
  const { store } = await started({ data });
  expect((await store().list(PLAYERS_TABLE)).map(({ id }) => id)).toEqual(expect.arrayContaining(writer.lines));
});

test('syncs before it acknowledges', () => {
  expect(LMDB_OPTIONS.overlappingSync).toBe(false);
  expect(Object.keys(LMDB_OPTIONS).filter((name) => /^no|async/i.test(name))).toEqual([]);
});

test.each([
  ['emptied', (file) => truncateSync(file, 0)],
  ['cut in its header', (file) => truncateSync(file, 5000)],
  ['cut in half', (file) => truncateSync(file, statSync(file).size / 2)],
  ['short of its last page', (file) => truncateSync(file, statSync(file).size - LMDB_OPTIONS.pageSize)],
  ['short of a few bytes', (file) => truncateSync(file, statSync(file).size - 100)],
  ['overwritten', (file) => writeFileSync(file, 'junk'.repeat(10_000))],
])('says that a file is damaged when it was %s, and leaves it alone', async (_, spoil) => {
  const { data, file } = await filled();
  spoil(file);
  const before = readFileSync(file);
  await expect(started({ data })).rejects.toMatchObject({
    code: 'data',
    message: expect.stringContaining(`${file} cannot be opened: it is damaged`),
  });
  expect(readFileSync(file).equals(before)).toBe(true);
});

test('finds any block that was zeroed, unless every document can still be read and written', async () => {
  const data = scratch();
  const file = join(data, 'store.mdb');
  const { runtime, store } = await started({ data });
  const docs = Array.from({ length: 100 }, (_, n) => ({ id: `${n}`, filler: 'x'.repeat(n % 100 ? 200 : 20_000) }));
  const writes = docs.map((doc) => ({ doc }));
  for (const some of [writes, writes.slice(0, 50)]) await store().put(PLAYERS_TABLE, some);
  await runtime.stop();
  const sound = readFileSync(file);
  const verdicts = new Set();
  for (let start = 2 * LMDB_OPTIONS.pageSize; start < sound.length; start += 4096) {
    writeFileSync(file, Buffer.from(sound).fill(0, start, start + 4096));
    const gate = instance({ data });
    try {
      await gate.runtime.start();
      expect(await gate.store().list(PLAYERS_TABLE)).toHaveLength(docs.length);
      await gate.store().put(
        PLAYERS_TABLE,
        docs.map(({ id }) => ({ doc: { id } })),
      );
      verdicts.add('sound');
    } catch ({ message }) {
      verdicts.add(message.replace(file, 'FILE').replace(/ \(.*\)/, ''));
    }
    await gate.runtime.stop();
  }
  expect([...verdicts].sort()).toEqual([
    'The store FILE cannot be opened: it is damaged. Move it away, and import a backup.',
    'The store FILE cannot be read, and may be damaged: a document is not JSON.',
    'sound',
  ]);
});

test('is checked after a kill or any change, and not after a clean stop', async () => {
  const { data, file } = await filled();
  const checks = vi.spyOn(ReaderProcess, 'open');
  onTestFinished(() => checks.mockRestore());
  async function checkedFiles() {
    checks.mockClear();
    await (await started({ data })).runtime.stop();
    return checks.mock.calls.map(([path]) => path);
  }
  expect(await checkedFiles()).toEqual([]);
  writeFileSync(file, readFileSync(file));
  expect([await checkedFiles(), await checkedFiles()]).toEqual([[file], []]);
  await (await holder(data)).kill();
  expect(await checkedFiles()).toEqual([file]);
});

test('exports a file that another process is writing, and says so if one is damaged', async () => {
  const { data, file } = await filled();
  const backup = () => exportStore({ data }, join(scratch(), 'backup.jsonl'));
  const writer = await holder(data, { size: 3000 });
  while (writer.lines.length < 500) expect(await backup()).toBeGreaterThanOrEqual(2000);
  await writer.kill();
  truncateSync(file, 4 * LMDB_OPTIONS.pageSize);
  await expect(backup()).rejects.toThrow(`${file} cannot be opened: it is damaged`);
});

const CONTAINER = ['unshare', '--map-root-user', '--pid', '--fork', '--kill-child'];
const hasContainers = spawnSync(CONTAINER[0], [...CONTAINER.slice(1), 'true']).status === 0;

test.runIf(hasContainers)('exports from a second container, though both are process 1', async () => {
  const { data } = await filled();
  await holder(data, { wrapper: CONTAINER });
  writeFileSync(join(data, 'realmgate.yaml'), 'data: .');
  const cli = join(import.meta.dirname, '../../dist/src/cli/main.js');
  const words = [...CONTAINER.slice(1), process.execPath, cli, 'export', 'backup.jsonl'];
  const { stdout, stderr } = spawnSync(CONTAINER[0], words, { cwd: data, encoding: 'utf8' });
  expect(stdout + stderr).toMatch(/^Exported \d{4,} documents/);
});

test('names the file when a document inside it is damaged', async () => {
  const { data, file } = await filled();
  writeFileSync(file, readFileSync(file, 'latin1').replaceAll('{"id":"1234"', '\0'.repeat(12)), 'latin1');
  const store = (await started({ data })).store();
  const damaged = { code: 'data', message: expect.stringContaining(`${file} cannot be read, and may be damaged`) };
  await expect(store.get(PLAYERS_TABLE, '1234')).rejects.toMatchObject(damaged);
  await expect(store.list(PLAYERS_TABLE)).rejects.toMatchObject(damaged);
  expect(await store.get(PLAYERS_TABLE, '1235')).toMatchObject({ id: '1235' });
});

test('opens a sound file whose last pages were never written', async () => {
  const { data, file } = await filled();
  const lmdb = openLmdb(file);
  const keys = Array.from({ length: 3000 }, (_, n) => Buffer.from(`z/${n}`));
  const isShort = () => statSync(file).size < (lmdb.getStats().lastPageNumber + 1) * LMDB_OPTIONS.pageSize;
  for (let round = 1; round < 10 && !isShort(); round++)
    await lmdb.batch(() => {
      for (const key of keys) lmdb.put(key, 'x'.repeat(100 * round));
      for (const key of keys) lmdb.remove(key);
    });
  expect(isShort()).toBe(true);
  await lmdb.close();
  expect(await (await started({ data })).store().list(PLAYERS_TABLE)).toHaveLength(2000);
});

test('opens a sound file that ends in the half of a page which a full disk took', async () => {
  const { data, file } = await filled();
  writeFileSync(file, Buffer.alloc(LMDB_OPTIONS.pageSize / 2, 'x'), { flag: 'a' });
  expect(await (await started({ data })).store().list(PLAYERS_TABLE)).toHaveLength(2000);
});

test('reports a file that cannot grow as an outage, and still reads', async () => {
  const writer = await holder(scratch(), { wrapper: ['sh', '-c', 'ulimit -f 4000; exec "$@"', 'sh'], size: 100_000 });
  await expect.poll(() => writer.lines.at(-1)).toContain('code');
  const { n, ...report } = JSON.parse(writer.lines.at(-1));
  expect(report).toEqual({ code: 'unavailable', problem: expect.stringContaining('cannot be written'), kept: n - 1 });
});

/** Swaps the descriptor through which LMDB makes a commit's last write for one that cannot write. */
function breakLastWrite(path) {
  const isSynchronous = (fd) =>
    parseInt(/flags:\s+(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8'))[1], 8) & constants.O_DSYNC;
  const isOfFile = (fd) =>
    existsSync(`/proc/self/fd/${fd}`) && readlinkSync(`/proc/self/fd/${fd}`) === realpathSync(path);
  const target = Number(readdirSync('/proc/self/fd').filter(isOfFile).find(isSynchronous));
  closeSync(target);
  const spares = [];
  for (let fd; (fd = openSync(path, 'r')) < target;) spares.push(fd);
  spares.forEach((fd) => closeSync(fd));
}

test.skipIf(process.platform !== 'linux')('recovers from a commit that fails at its last write', async () => {
  const data = scratch();
  const store = await EmbeddedStore.open(data);
  onTestFinished(() => store.close());
  const put = (id) => store.put(PLAYERS_TABLE, [{ doc: { id } }]).catch(({ code }) => code);
  await put('before');
  breakLastWrite(join(data, 'store.mdb'));
  expect(await put('failed')).toBe('unavailable');
  await expect(store.get(PLAYERS_TABLE, 'before')).rejects.toMatchObject({ code: 'unavailable' });
  await expect.poll(() => put('after')).toEqual([true]);
  expect([await store.list(PLAYERS_TABLE), store.problem]).toEqual([[{ id: 'after' }, { id: 'before' }], undefined]);
});
