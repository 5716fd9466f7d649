import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { SignJWT } from 'jose';
import { Game, Meters } from 'realmgate';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { builtInOperations } from '../../src/app/built-ins.js';
import { parseConfig } from '../../src/app/config.js';
import { joinTcp, lobby } from '../support/clients.js';
import { channel, plugin, startGate, TOKEN } from '../support/gate.js';
import { manual } from '../support/manual.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

const page = manual('guides/patch-day', 'guides/operations', 'guides/deploying', 'reference/rest');
const blocks = (language, text = page) =>
  Array.from(text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);

/** The cells of the table under this first heading, without backticks. */
function table(heading) {
  const [, , ...rows] = page
    .slice(page.indexOf(`| ${heading} |`))
    .split('\n\n')[0]
    .trim()
    .split('\n');
  return rows.map((row) =>
    row
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

test('the REST reference has every operation with its input', () => {
  const real = Object.entries(builtInOperations).map(([name, { route, input }]) => {
    const keys = Object.keys(input.shape).filter((key) => !route.includes(`:${key}`));
    return [route, keys.join(', '), name];
  });
  expect(table('Route').sort()).toEqual(real.sort());
});

test("the table has every metric, and the example adds a plugin's own", async () => {
  const example = plugin(({ use }) => new Function('use', 'Meters', 'Game', blocks('js')[0])(use, Meters, Game));
  const { meters } = await (await startGate({ plugins: [example] })).admin.readMeters();
  expect(meters.find(({ name }) => name === 'game_rooms').values).toEqual([['', 1]]);
  const listed = [...table('Metric').map(([name, label]) => [name, label]), ['game_rooms', '']];
  expect(listed.sort()).toEqual(meters.map(({ name, label }) => [name, label ?? '']).sort());
});

test('the configurations are valid', () => {
  const configs = blocks('yaml').map((text) => parse(text));
  for (const config of configs.filter((one) => !one.scrape_configs))
    expect(() => parseConfig(config, '.')).not.toThrow();
});

test('the audit line is a real one', async () => {
  const gate = await startGate({ channels: [channel('aurora-1')] });
  await gate.rest('PATCH', '/admin/channels/aurora-1', { is_offline: true });
  expect(gate.logs.at(-1)).toMatchObject(JSON.parse(blocks('json')[0]));
});

test.skipIf(!findProgram('curl'))('patch day goes as the page says', async () => {
  const secret = 'a-secret-that-only-this-test-knows';
  const login = (sub, claims = {}) =>
    new SignJWT({ sub, ...claims })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(secret));
  const channels = [channel('one', { versions: ['^2.0.0'] })];
  const gate = await startGate({ store: undefined, data: scratch(), auth: { jwt: { secret } }, channels });
  // The test waits one second for each ten minutes, and has one player for each hundred.
  const [shorthand, ...steps] = blocks('sh', manual('guides/patch-day')).map((code) =>
    code.replace(': 600,', ': 1,').replace(/(: \d+)00 }/, '$1 }'),
  );
  const nextStep = () =>
    promisify(execFile)('sh', ['-ec', shorthand + steps.shift()], {
      env: { PATH: process.env.PATH, REALMGATE_URL: gate.url, REALMGATE_ADMIN_TOKEN: TOKEN },
    });
  const [mira, tester] = [await login('mira'), await login('tobin', { tester: 1 })];

  const player = await joinTcp(gate, { token: mira, version: '2.0.0' });
  await nextStep();
  expect(await player.notices.next()).toMatchObject({ type: 'announcement' });

  await nextStep();
  expect(await gate.list()).toEqual({});
  expect(await player.notices.next()).toMatchObject({ type: 'drain' });
  expect(await player.notices.next()).toMatchObject({ type: 'closed', reason: 'drained' });

  await gate.stop();
  await gate.start();
  expect(await gate.list()).toEqual({});

  await nextStep();
  expect(await gate.ticket({ token: mira, version: '2.0.0' })).toMatchObject({
    update_url: 'https://example.org/update',
  });
  expect(await gate.ticket({ token: mira, version: '2.1.0' })).toMatchObject({ message: 'Aurora is back at one.' });
  await joinTcp(gate, { token: tester, version: '2.1.0' });

  await nextStep();
  const waiting = await lobby(gate);
  const answer = waiting.join({ token: mira, version: '2.1.0', queue: true });
  expect(await waiting.events('queue_position').next()).toMatchObject({ position: 1 });

  await nextStep();
  expect(await answer).toMatchObject({ status: 1 });
  expect(steps).toEqual([]);
});
