import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Game } from 'realmgate';
import { formatProgress, formatReport, runBots } from 'realmgate/testing';
import { channel, plugin, startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { allPlay, playUntil, Said, Say, TRANSPORTS } from './support.js';

test.each(TRANSPORTS)('over %s, bots time every packet that they relay, and leave', async (transport) => {
  const gate = await startGate();
  const report = await playUntil(({ sent, received }) => received > 2.5 * sent, { url: gate.url, transport });
  expect(report).toMatchObject({ isClean: true, bots: { asked: 4, joined: 4, playing: 4 } });
  expect(report.received).toBeGreaterThan(report.sent);
  expect(report.latency.relay.samples).toBe(report.received);
  expect(report.latency.join.samples).toBe(4);
  expect(formatReport(report)).toMatch(/^4 of 4 bots joined.*\nround trip +\d+ +\d/s);
  await expect.poll(() => gate.count()).toBe(0);
});

test('refusals, kicks and a queue that never moved are in the report', async () => {
  const kick = plugin(({ use }) => use(Game).onServerFrame((_, session) => session.close('kicked')));
  const channels = [channel('one', { max_connections: 1 }), channel('two', { versions: ['2'] }), channel('three')];
  const gate = await startGate({ channels, plugins: [kick] });
  const queued = [];
  function script({ index, client }) {
    client.on('queue', (place) => queued.push(place));
    return { tick: () => index === 2 && client.send(Say, { text: '' }) };
  }
  const options = { url: gate.url, channels: ['one', 'two', 'three'], queue: true, script };
  const report = await playUntil(
    ({ bots, closed, refusals }) => bots.joined === 2 && closed.kicked && Object.keys(refusals).length && queued.length,
    options,
  );
  expect(report).toMatchObject({ isClean: false, bots: { joined: 2, playing: 1 }, closed: { kicked: 1 } });
  expect(formatReport(report)).toMatch(/Not admitted\n +1 {2}version: .*\n +1 {2}still queued at the end/);
  expect(formatProgress(report)).toContain('2 refused, 1 closed');
});

test("the exceptions of a script's handlers and ticks are counted, and the run goes on", async () => {
  function script({ client }) {
    client.on(Say, () => JSON.parse(''));
    client.on('joined', () => Promise.reject(new Error('in an async handler')));
    return { tick: async () => (client.send(Say, { text: '' }, 'all'), Promise.reject(new Error('in a tick'))) };
  }
  const report = await playUntil(allPlay, { url: (await startGate()).url, script });
  expect(report.errors).toEqual({
    'in an async handler': 4,
    'in a tick': report.sent,
    'Unexpected end of JSON input': report.received,
  });
});

test('says so when the bots themselves are what is slow', async () => {
  const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 80);
  const report = await playUntil(({ seconds, generator }) => seconds > 1 && generator.missedTicks > 10, {
    url: (await startGate()).url,
    script: () => ({ tick: stall }),
  });
  expect(report.generator.missedTicks).toBeGreaterThan(0);
  expect(formatReport(report)).toContain('It was overloaded');
});

test('explains the silence of a channel that does not relay', async () => {
  const gate = await startGate({ channels: [channel('one', { relay: false })] });
  expect(formatReport(await playUntil(allPlay, { url: gate.url }))).toContain('relay: true');
});

test('load that is aimed at this machine stays here, whatever address the channel advertises', async () => {
  const gate = await startGate({ channels: [channel('one', { ip: '127.0.0.2' })] });
  const { isClean, retries } = await playUntil(allPlay, { url: gate.url });
  expect([isClean, retries]).toEqual([true, {}]);
});

test('they stop by themselves, also when nobody gets in', async () => {
  const report = await runBots({ url: (await startGate()).url, channels: ['nowhere'], count: 2, seconds: 0.2 });
  expect(report).toMatchObject({ isClean: false, bots: { started: 2, joined: 0 } });
});

describe('the command', () => {
  const bots = (...args) =>
    new Promise((resolve) =>
      execFile(process.execPath, ['dist/node/main.js', 'bots', ...args], (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ),
    );

  test("plays a script with the game's own packets, and fails for its errors", async () => {
    const echo = plugin(({ use }) => use(Game).on(Say, ({ text }, session) => session.send(Said, { text })));
    const gate = await startGate({ plugins: [echo] });
    const script = join(scratch(), 'bot.ts');
    writeFileSync(
      script,
      `import { definePacket, t } from 'realmgate/packets';
      const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });
      const Said = definePacket({ name: 'Said', tag: 1, subject: 2, fields: { text: t.string } });
      export default ({ index, client, record }) => {
        if (index === 1) throw new Error('no account');
        client.on(Said, ({ text }) => record('echo', performance.now() - Number(text)));
        return { tick: () => client.send(Say, { text: String(performance.now()) }) };
      };`,
    );
    const { code, stdout } = await bots(gate.url, '-n', '2', '-s', '3', '--script', script, '--json');
    const report = JSON.parse(stdout);
    expect(report.sent).toBeGreaterThan(0);
    expect(report).toMatchObject({ errors: { 'no account': 1 }, latency: { echo: { samples: report.sent } } });
    expect(code).toBe(1);
  });

  test('names a bad option, and a server that is not there', async () => {
    const server = createServer((_, response) => response.writeHead(502).end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${server.address().port}`;
    expect(await bots(url, '--seconds', 'Infinity')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^seconds/),
    });
    expect(await bots(url)).toMatchObject({ code: 1, stderr: expect.stringMatching(/^Cannot reach .*502/) });
  });
});
