import { describe, expect, test } from 'vitest';
import { Cluster, RealmgateError } from 'realmgate';
import { MemoryStore } from '../../src/store/index.js';
import { Inbox } from '../support/clients.js';
import { service } from './service.js';

async function twoProcesses() {
  const { start } = service();
  const [a, b] = [await start(), await start()];
  await expect.poll(() => a.processes.isReachable(b.id)).toBe(true);
  return [a, b];
}

async function oneProcess() {
  const only = await service(new MemoryStore()).start();
  return [only, only];
}

describe.each([
  ['between processes', twoProcesses],
  ['within one process', oneProcess],
])('%s', (_, start) => {
  test('a question gets its answer as JSON, and the handler hears who asks', async () => {
    const [a, b] = await start();
    b.processes.answer('echo', async (message, from) => ({ message, from }));
    const answer = await a.processes.ask(b.id, 'echo', { when: new Date(0), text: '你好 \ud800' });
    expect(answer).toEqual({ message: { when: '1970-01-01T00:00:00.000Z', text: '你好 \ud800' }, from: a.id });
    b.processes.answer('nothing', () => {});
    expect(await a.processes.ask(b.id, 'nothing')).toBeUndefined();
  });

  test('a question that fails says why', async () => {
    const [a, b] = await start();
    b.processes.answer('refuse', () => Promise.reject(new RealmgateError('conflict', 'Busy.')));
    b.processes.answer('break', () => null.field);
    b.processes.answer('hang', () => new Promise(() => {}));
    const ask = (topic, to = b.id) => a.processes.ask(to, topic, 1, topic === 'hang' ? 0.05 : 10);
    await expect(ask('refuse')).rejects.toMatchObject({ code: 'conflict', message: 'Busy.' });
    await expect(ask('break')).rejects.toMatchObject({ code: 'plugin' });
    await expect(ask('hang')).rejects.toMatchObject({ code: 'unavailable' });
    await expect(ask('__proto__')).rejects.toMatchObject({ code: 'not_found' });
    await expect(ask('refuse', 'nobody')).rejects.toMatchObject({ code: 'unavailable' });
  });

  test('subscribers hear their topic in order, the publisher too, whatever another subscriber does', async () => {
    const [a, b] = await start();
    const [here, there] = [new Inbox(), new Inbox()];
    b.use(Cluster).subscribe('chat', (message) => {
      message.n = 'changed';
      throw new Error('A broken listener');
    });
    b.use(Cluster).subscribe('chat', ({ n }, from) => there.push([n, from]));
    a.use(Cluster).subscribe('chat', ({ n }, from) => here.push([n, from]));
    const numbers = Array.from({ length: 2000 }, (_, n) => n);
    for (const n of numbers) for (const topic of ['other', 'chat']) a.use(Cluster).publish(topic, { n });
    await there.next(([n]) => n === 1999);
    expect(there.all).toEqual(numbers.map((n) => [n, a.id]));
    expect(here.all).toEqual(there.all);
  });

  test('a subscription can be ended', async () => {
    const [a, b] = await start();
    const heard = new Inbox();
    b.use(Cluster).subscribe('chat', () => heard.push('ended'))();
    b.use(Cluster).subscribe('chat', heard.push);
    a.use(Cluster).publish('chat', 'x'.repeat(1_000_000));
    expect(await heard.next()).toHaveLength(1_000_000);
  });

  test('a message that is too large or not JSON is refused', async () => {
    const [a] = await start();
    expect(() => a.use(Cluster).publish('chat', 'x'.repeat(2 ** 20))).toThrow(/over the limit of 1048576/);
    expect(() => a.use(Cluster).publish('chat', 1n)).toThrow(/must be JSON/);
  });
});
