import { register } from 'prom-client';
import { Meters } from 'realmgate';
import { expect, test } from 'vitest';
import { History, joinSeries } from '../../src/stats/history.js';
import { service } from '../cluster/service.js';
import { frame, joinIo, joinTcp, lobby } from '../support/clients.js';
import { channel, createGate, plugin, startGate, TOKEN } from '../support/gate.js';

async function scrape(gate, query = '') {
  const response = await fetch(`${gate.url}/metrics${query}`, { headers: { authorization: `Bearer ${TOKEN}` } });
  expect(response.headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  const lines = (await response.text()).matchAll(/^(\w.*) (\S+)$/gm);
  return Object.fromEntries(Array.from(lines, ([, series, value]) => [series, Number(value)]));
}

const seriesOf = async (gate, name, label = '') =>
  (await gate.admin.readHistory()).series.find((one) => one.name === name && one.label === label)?.values ?? [];
const withMeter = (meter) => ({ plugins: [plugin(({ use }) => use(Meters).add({ help: 'Some', ...meter }))] });

test('/metrics counts sessions, seats, queues, traffic and refusals', async () => {
  const gate = await startGate({ channels: [channel('one', { max_connections: 2 })] });
  const [sender, receiver, waiting] = [await joinTcp(gate), await joinIo(gate), await lobby(gate)];
  void waiting.join({ queue: true });
  await waiting.events('queue_position').next();
  await gate.ticket();
  sender.send(frame('hello'));
  const { length } = await receiver.frames.next();
  expect(await scrape(gate)).toMatchObject({
    realmgate_ready: 1,
    realmgate_sessions: 2,
    realmgate_lobby_sockets: 2,
    realmgate_queued: 1,
    'realmgate_channel_queued{channel="one"}': 1,
    'realmgate_channel_connections{channel="one"}': 2,
    'realmgate_channel_max_connections{channel="one"}': 2,
    'realmgate_channel_open{channel="one"}': 1,
    'realmgate_refusals_total{reason="full"}': 1,
    realmgate_received_frames_total: 1,
    realmgate_received_bytes_total: length,
    realmgate_sent_bytes_total: length,
  });
  expect(register.getMetricsAsArray()).toEqual([]);
});

test("a channel's id stays one label, and goes with the channel", async () => {
  const gate = await startGate({ channels: [] });
  const id = 'a"} 9\nforged{\\';
  await gate.admin.addChannel({ id, host: 'H', name: 'N', ip: '127.0.0.1', port: 1, max_connections: 7 });
  const series = String.raw`realmgate_channel_max_connections{channel="a\"} 9\nforged{\\"}`;
  expect((await scrape(gate))[series]).toBe(7);
  await gate.admin.removeChannel({ id });
  expect((await scrape(gate))[series]).toBeUndefined();
});

test('any process gives the metrics of all, and one history for all', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways();
  await Promise.all([joinIo(gateway), joinIo(other), joinTcp(owner)]);
  expect((await scrape(gateway)).realmgate_sessions).toBe(0);
  expect(await scrape(gateway, '?process=all')).toMatchObject({
    [`realmgate_sessions{process="${owner.id}"}`]: 3,
    [`realmgate_lobby_sockets{process="${gateway.id}"}`]: 1,
  });
  await expect.poll(async () => (await seriesOf(gateway, 'realmgate_lobby_sockets')).at(-1)).toBe(2);
  await expect.poll(async () => (await seriesOf(gateway, 'realmgate_sessions')).at(-1)).toBe(3);
});

test('a lone process answers to its id', async () => {
  const gate = await startGate();
  const [{ id }] = await gate.admin.listProcesses();
  expect(await scrape(gate, `?process=${id}`)).toHaveProperty([`realmgate_ready{process="${id}"}`], 1);
});

test('a stall shows in the history, though nobody was looking', async () => {
  const gate = await startGate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  const worst = async () => Math.max(...(await seriesOf(gate, 'realmgate_event_loop_delay_seconds')));
  await expect.poll(worst).toBeGreaterThan(0.39);
  expect((await scrape(gate)).realmgate_event_loop_late_seconds_total).toBeGreaterThan(0.39);
});

test("a plugin's meter is served until it unloads", async () => {
  const gate = await startGate(withMeter({ name: 'gold_total', label: 'zone', read: () => [['__proto__', 5]] }));
  expect(await scrape(gate)).toHaveProperty(['gold_total{zone="__proto__"}'], 5);
  await gate.admin.unloadPlugin({ name: 'test' });
  expect(Object.keys(await scrape(gate)).join()).not.toContain('gold');
});

test.each([() => NaN, () => -1, () => 'many', () => JSON.parse('{')])(
  'a broken meter spoils no other',
  async (read) => {
    const metrics = await scrape(await startGate(withMeter({ name: 'gold_total', read })));
    expect(metrics.realmgate_ready).toBe(1);
    expect(metrics).not.toHaveProperty('gold_total');
  },
);

test.each([
  [{ name: 'gold coins' }, 'letters, digits'],
  [{ name: 'realmgate_ready' }, 'is taken'],
  [{ name: 'gold', label: 'process' }, 'names the process'],
  [{ name: 'gold', help: '' }, 'line of help'],
])('the meter %j stops the start', async (meter, cause) => {
  await expect(createGate(withMeter({ read: () => 1, ...meter })).start()).rejects.toThrow(cause);
});

test('history turns counts into rates, fills a stall, and keeps one hour', () => {
  const history = new History();
  const sample = (value) => [{ name: 'bytes_total', label: '', join: 'sum', value }];
  history.begin(sample(1000));
  history.record(sample(1020), 2);
  history.record(sample(1050), 6);
  expect(history.last(300)[0].values).toEqual([0, 10, 5, 5, 5]);
  for (let step = 0; step < 2000; step++) history.record(sample(1050), 2);
  expect(history.last(1e6)[0].values).toHaveLength(1800);
});

test('the series of a young and an old process line up at their newest values', () => {
  const both = (join) => joinSeries([[1, 2, 3], [10]].map((values) => ({ name: 'n', label: '', join, values })));
  expect([both('sum')[0].values, both('max')[0].values]).toEqual([
    [1, 2, 13],
    [1, 2, 10],
  ]);
});
