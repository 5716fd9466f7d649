import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'realmgate/client';
import { expect, test } from 'vitest';
import { Coin, Hero, Walk } from '../../examples/browser-starter/world.mjs';
import { project } from '../plugins/support.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { cli, node, realmgate } from '../support/command.js';
import { manual } from '../support/manual.js';
import { typeErrorsIn } from '../support/type-check.js';
import { install, seat } from './plugins-support.js';

const open = useBrowser();
const page = manual('tutorial');

/** The browser starter, with each example where its first line says that it goes. */
async function followTutorial() {
  const { root, write } = project({ 'package.json': '{ "type": "module" }' });
  expect(await cli(root, ['init', '--browser'])).toMatchObject({ code: 0 });
  const edit = (file, from, to) => write(file, readFileSync(join(root, file), 'utf8').replace(from, to));
  edit('realmgate.yaml', 'port: 4501', 'port: 0');
  const examples =
    /```[jt]s\n\/\/ ([\w/.]+)(, at its end)?(?:, in place of the line that begins with (\S+))?\n(.*?)```/gs;
  for (const [, file, atEnd, line, code] of page.matchAll(examples)) {
    if (atEnd || line) edit(file, atEnd ? /$/ : new RegExp(`^${line}.*\n`, 'm'), () => code);
    else write(file, code);
  }
  return root;
}

async function collect(client, coins) {
  const steer = () => {
    const [[hero], [coin]] = [client.entities.mine(Hero), client.entities.all(Coin)];
    if (!hero || !coin) return 0;
    const { x, y } = client.entities.drawn(hero);
    client.entities.input(Walk, { dx: Math.trunc((coin.x - x) / 10), dy: Math.trunc((coin.y - y) / 10) });
    return hero.coins;
  };
  await expect.poll(steer, { interval: 20, timeout: 40_000 }).toBeGreaterThanOrEqual(coins);
}

test("the tutorial's game type-checks, and its tests pass", { timeout: 120_000 }, async () => {
  const root = await followTutorial();
  expect(typeErrorsIn(root)).toEqual([]);
  install(root);
  const { code, out } = await node(root, ['--test', '--test-reporter=tap']);
  expect({ code, out }).toEqual({ code: 0, out: expect.stringContaining('# pass 2') });
});

test.skipIf(!hasBrowser)('a tab loses a duel, and the winner keeps their coins', { timeout: 120_000 }, async () => {
  const url = await realmgate(['dev', '--port', '0'], { cwd: await followTutorial() }).url();
  const tab = await open(`${url}/play/`);
  await tab.getByText('Get the coin').waitFor();
  await tab.keyboard.press('d');
  await tab.getByText('Waiting for a rival').waitFor();

  const { token } = await new Client(url).createGuest();
  const rival = await seat(url, { room: 'duel', token });
  await tab.getByText('The first to 3').waitFor();
  await collect(rival, 3);
  await tab.getByText('You have lost').waitFor();
  await tab.getByText('Get the coin').waitFor();
  await rival.close();

  const later = await seat(url, { channel: 'field', token });
  await expect.poll(() => later.entities.mine(Hero)[0]?.coins).toBeGreaterThanOrEqual(3);
});
