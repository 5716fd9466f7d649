import { Entities, Game } from 'realmgate';
import { describe, expect, onTestFinished, test } from 'vitest';
import { joined, sessionIn } from '../client/support.ts';
import { Hero, heroAt, Score } from '../entities/support.ts';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { plugin, startGate, TOKEN } from '../support/gate.js';
import { shown } from './inspector-page.ts';

const open = useBrowser();

describe.skipIf(!hasBrowser)('the inspector', () => {
  test("decodes a traced session's entity frames, and lists the game's entity types", async () => {
    const gate = await startGate({ plugins: [plugin(({ use }) => use(Game).declare(Hero, Score))] });
    const client = await joined(gate.url, { transport: 'tcp' });
    const session = sessionIn(gate);
    const entities = gate.use(Entities).of(session.channel);
    const ann = entities.spawn(Hero, heroAt(1), { owner: session });
    const bob = entities.spawn(Hero, heroAt(2));
    entities.setView(session);
    await expect.poll(() => client.entities.all(Hero).length).toBe(2);

    const [{ id }] = await gate.admin.listSessions();
    const page = await open(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
    await page.fill('#token', TOKEN);
    await page.keyboard.press('Enter');
    await shown(page, '#trace-list .title').toContain('Entities, summary of 2');
    Object.assign(ann, { x: 3.25, gold: 7 });
    entities.despawn(bob);
    entities.spawn(Score, { red: 4 });
    await page.fill('#trace-search', '1 changed');
    await shown(page, '#traced h2').toEqual(['Entities, 1 entered, 1 changed, 1 left']);
    await shown(page, '#traced .row.field').toEqual([
      'Hero 1 (own) changed struct',
      'x 3.25 quantized(0.25)',
      'gold 7 u32',
      'Hero 2 despawned struct',
      'Score is described as type 2 varuint',
      'Score 3 entered struct',
      'red 4 varuint',
    ]);

    // Frames past the trace's rate are skipped, and what follows them cannot be read.
    await page.fill('#trace-search', 'entities');
    const walking = setInterval(() => (ann.name = String(ann.x++).padEnd(100_000)), 50);
    onTestFinished(() => clearInterval(walking));
    await shown(page, '#traced .problem').toEqual([expect.stringContaining('that the trace has skipped')]);
    clearInterval(walking);

    await page.click('#catalog-link');
    await page.fill('#packet-search', 'gold');
    await shown(page, '#packet .bar').toEqual(['Hero Entity type 1 · placed by x and y']);
    await shown(page, '#packet h3').toEqual(['Fields', 'Private fields']);
  });
});
