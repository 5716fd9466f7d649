import { setImmediate } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { defineService } from 'realmgate';
import { Plugins, Runtime, sourceOf } from '../../src/plugins/index.js';

const START = ['awake', 'init', 'afterInit', 'checkConfig', 'readyExecute'];
const STOP = ['beforeShut', 'shut'];
const Scores = defineService('scores');

function runtimeOf(modules, options) {
  const sources = Object.entries(modules).map(([name, module]) => sourceOf({ name, modules: [module] }, 'object'));
  const runtime = new Runtime([], pino({ enabled: false }), { sources: async () => sources, ...options });
  onTestFinished(() => runtime.stop().catch(() => {}));
  return runtime;
}

const recording = (calls, name, extra) => () => ({
  ...Object.fromEntries(
    [...START, ...STOP].map((phase) => [phase, () => setImmediate().then(() => calls.push(`${name} ${phase}`))]),
  ),
  ...extra,
});

function fakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('each phase ends in every module before the next, and the stop runs in reverse', async () => {
  const calls = [];
  const runtime = runtimeOf({ a: recording(calls, 'a'), b: recording(calls, 'b') });
  await runtime.start();
  await runtime.stop();
  expect(calls).toEqual([...START.flatMap((p) => [`a ${p}`, `b ${p}`]), ...STOP.flatMap((p) => [`b ${p}`, `a ${p}`])]);
});

test('a method that returns false fails the start, which unwinds what had started', async () => {
  const calls = [];
  const runtime = runtimeOf({ a: recording(calls, 'a'), b: recording(calls, 'b', { init: () => false }) });
  await expect(runtime.start()).rejects.toThrow('Plugin "b" failed in init: it returned false');
  expect(calls).toEqual(['a awake', 'b awake', 'a init', 'b beforeShut', 'a beforeShut', 'b shut', 'a shut']);
});

const provider = ({ provide }) => ({ awake: () => provide(Scores, {}) });

test.each([
  [{ a: ({ use }) => ({ init: () => use(Scores) }) }, 'Plugin "a" uses the service "scores", which no plugin provides'],
  [{ a: ({ use }) => ({ init: () => use('scores') }) }, 'Plugin "a" uses "scores", which is no service'],
  [{ a: provider, b: provider }, 'Both "a" and "b" provide the service "scores"'],
  [{ a: provider, b: ({ use }) => ({ awake: () => use(Scores) }) }, '"b" uses the service "scores" too early'],
  [{ a: provider, b: ({ use }) => use(Scores) }, '"b" uses the service "scores" too early'],
  [{ a: ({ provide }) => ({ init: () => provide(Scores, {}) }) }, '"a" provides the service "scores" too late'],
  [{ a: async () => ({}) }, 'a module is a plain function that returns an object'],
  [{ a: ({ after }) => ({ init: () => after(2 ** 31, () => {}) }) }, 'up to 24 days'],
])('a misuse names the plugins involved (%#)', async (modules, message) => {
  await expect(runtimeOf(modules).start()).rejects.toThrow(message);
});

test('the tick keeps its rate, gives the elapsed time, and outlives a module that throws', async () => {
  fakeTime();
  const ticks = [];
  const failing = () => ({ execute: () => JSON.parse('{') });
  const runtime = runtimeOf({ failing, b: () => ({ execute: (elapsed) => ticks.push(elapsed) }) }, { tickRate: 60 });
  await runtime.start();
  vi.advanceTimersByTime(10_000);
  expect(ticks).toHaveLength(600);
  expect(ticks.reduce((sum, one) => sum + one)).toBe(10_000);
  expect(runtime.use(Plugins).list()[0]).toMatchObject({ name: 'failing', errors: 600 });
});

test('there is no timer while no module has execute', async () => {
  fakeTime();
  const runtime = runtimeOf({ idle: () => ({}), busy: () => ({ execute() {} }) });
  await runtime.start();
  expect(vi.getTimerCount()).toBe(1);
  await runtime.use(Plugins).unload('busy');
  expect(vi.getTimerCount()).toBe(0);
});

test('a timer that rejects goes on, and timers end with their plugin', async () => {
  fakeTime();
  const once = vi.fn();
  const module = ({ after, every }) => ({
    init() {
      every(10, () => Promise.reject(new Error('no')));
      after(10, once);
      after(1000, once);
    },
  });
  const runtime = runtimeOf({ a: module });
  await runtime.start();
  await vi.advanceTimersByTimeAsync(30);
  expect(await runtime.use(Plugins).unload('a')).toMatchObject({ errors: 3 });
  expect([once.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test('new code that never finishes starting is given up, and holds up neither later reloads nor a stop', async () => {
  fakeTime();
  let hangs = false;
  const runtime = runtimeOf({ a: () => ({ init: () => (hangs && new Promise(() => {})) || undefined }) });
  await runtime.start();
  const plugins = runtime.use(Plugins);
  hangs = true;
  const late = expect(plugins.reload('a')).rejects.toThrow('init took more than 30 seconds');
  await vi.advanceTimersByTimeAsync(30_000);
  await late;

  const cut = expect(plugins.reload('a')).rejects.toThrow('Realmgate is stopping');
  await vi.advanceTimersByTimeAsync(1);
  await runtime.stop();
  await cut;
});

test('a failure to shut stops nobody else from shutting, and rejects the stop', async () => {
  const calls = [];
  const runtime = runtimeOf({
    a: recording(calls, 'a'),
    b: () => ({ beforeShut: () => Promise.reject(new Error('unsaved')) }),
  });
  await runtime.start();
  await expect(runtime.stop()).rejects.toThrow('unsaved');
  expect(calls.at(-1)).toBe('a shut');
});
