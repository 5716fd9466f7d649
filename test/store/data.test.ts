import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Data, MemoryStore } from '../../src/store/index.js';
import { scratch } from '../support/scratch.js';
import { holder, started } from './support.js';

const inUse = { code: 'data', message: expect.stringContaining('is in use by another Realmgate') };
const CONTAINER = ['unshare', '--user', '--map-root-user', '--pid', '--net', '--fork', '--kill-child'];
const hasContainers = spawnSync(CONTAINER[0], [...CONTAINER.slice(1), 'true']).status === 0;

test('makes the folder and its files for their owner alone, however long the path', async () => {
  const data = join(scratch(), '数据 v1.0'.repeat(15), 'x'.repeat(200), 'data');
  const { runtime } = await started({ data });
  expect(runtime.use(Data).folder).toBe(data);
  const paths = [data, ...readdirSync(data).map((name) => join(data, name))];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual(Array(6).fill(0));
});

test.each(['memory', new MemoryStore()])('writes nothing with the store %s', async (store) => {
  const data = join(scratch(), 'data');
  const { runtime } = await started({ store, data });
  expect([runtime.use(Data).folder, existsSync(data)]).toEqual([undefined, false]);
});

test('refuses a second instance in the process, by any path, until the first stops', async () => {
  const data = scratch();
  const alias = join(scratch(), 'alias');
  symlinkSync(data, alias);
  const first = await started({ data });
  await expect(started({ data: alias })).rejects.toMatchObject(inUse);
  // The refusal must not have loosened the first one's hold.
  expect((await holder(data)).lines[0]).toContain(`(process ${process.pid})`);
  await first.runtime.stop();
  await started({ data });
});

test('is free at once after kill -9', async () => {
  const data = scratch();
  const other = await holder(data);
  await expect(started({ data })).rejects.toMatchObject(inUse);
  await other.kill();
  await started({ data });
});

test('goes to exactly one of several processes that start together', async () => {
  const data = join(scratch(), 'data');
  const others = await Promise.all([1, 2, 3, 4].map(() => holder(data)));
  expect(others.map(({ lines }) => lines[0]).sort()).toEqual(['1', inUse.message, inUse.message, inUse.message]);
});

test.skipIf(!hasContainers)('holds between containers in which both are process 1', async () => {
  const data = scratch();
  const first = await holder(data, { wrapper: CONTAINER });
  expect((await holder(data, { wrapper: CONTAINER })).lines[0]).toContain('(process 1)');
  await first.kill();
  expect((await holder(data, { wrapper: CONTAINER })).lines[0]).toBe('1');
});

test('names a folder that cannot be written', async () => {
  const file = join(scratch(), 'file');
  writeFileSync(file, '');
  for (const data of [file, join(file, 'data')])
    await expect(started({ data })).rejects.toMatchObject({
      code: 'data',
      message: expect.stringContaining(`${data} cannot be written`),
    });
});

test.each(['', 'junk', 'junk'.repeat(10_000)])('starts over a spoilt lock file (%#)', async (junk) => {
  const data = scratch();
  for (const name of ['lock.mdb', 'lock.mdb-lock']) writeFileSync(join(data, name), junk);
  await started({ data });
  await expect(started({ data })).rejects.toMatchObject(inUse);
});
