import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Hero } from '../../examples/browser-starter/world.mjs';
import { project } from '../plugins/support.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { cli, node, realmgate } from '../support/command.js';
import { install, seat } from './plugins-support.js';

const open = useBrowser();

test.skipIf(!hasBrowser)(
  'init --browser and dev give two tabs that play, and follow saves',
  { timeout: 120_000 },
  async () => {
    const { root, write } = project();
    const edit = (file, from, to) => write(file, readFileSync(join(root, file), 'utf8').replace(from, to));
    expect(await cli(root, ['init', '--browser'])).toMatchObject({ code: 0, out: expect.stringContaining('/play/') });
    edit('realmgate.yaml', 'port: 4501', 'port: 0');
    const url = await realmgate(['dev', '--port', '0'], { cwd: root }).url();
    const tabs = [await open(`${url}/play/`), await open(`${url}/play/`)];
    for (const tab of tabs) await tab.getByText('Get the coin').waitFor();
    const watcher = await seat(url, 'field');
    const heroes = () => watcher.entities.all(Hero);
    await expect.poll(heroes).toHaveLength(3);
    const { id, x } = heroes().toSorted((a, b) => a.id - b.id)[0];
    for (const tab of tabs) await tab.keyboard.down('ArrowLeft');
    await expect.poll(() => watcher.entities.get(Hero, id).x).toBeLessThan(x - 30);

    edit('page/main.ts', 'Get the coin', 'Grab the coin');
    for (const tab of tabs) await tab.getByText('Grab the coin').waitFor();
    await expect.poll(heroes).toHaveLength(3);

    install(root);
    expect(await node(root, ['--test', '--test-reporter=tap'])).toMatchObject({
      code: 0,
      out: expect.stringContaining('# pass 1'),
    });
  },
);
