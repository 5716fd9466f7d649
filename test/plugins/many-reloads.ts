import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect } from 'vitest';
import { Answer, answer, playProject, source, whoAnswers } from './support.js';

/** Each version holds 1 MB, so code that stays in memory shows far above the noise. Gives the growth in MB. */
export async function reloadMany(times) {
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc');
  const version = (n) =>
    source(
      'a',
      `awake: () => c.provide(rg.defineService('s'), { size: () => ballast.length }), execute() {},
       init() { ${answer(`'${n}'`)} c.every(1000, () => ballast); c.command('x', { help: '', run: () => ballast });
         c.use(rg.Http).route({ method: 'GET', url: '/x', handler: () => ballast }); c.use(rg.Values); }`,
      'const ballast = new Array(131072).fill(0.5);',
    );
  const user = source(
    'user',
    `init() { const s = c.use(rg.defineService('s')); c.command('size', { help: '', run: () => String(s.size()) }); }`,
  );
  const game = await playProject({ 'a.ts': version(0), 'user.ts': user });
  const client = await game.join();
  async function heapAfter(from, to) {
    for (let n = from; n <= to; n++) {
      game.write('a.ts', version(n));
      await game.reload('a');
      expect([await whoAnswers(client), await game.command('size')]).toEqual([String(n), '131072']);
    }
    await client.flush();
    expect(client.received(Answer)).toEqual([]);
    gc();
    return process.memoryUsage().heapUsed / 2 ** 20;
  }
  const before = await heapAfter(1, 10);
  return (await heapAfter(11, times)) - before;
}
